"""Put the dashboards and other exposures at the end of a picture."""

from collections.abc import Iterable

from graphapp.lineage.graph.exposures import Exposure
from graphapp.render.cards.contents import Contents, End, Entry, Subject
from graphapp.store.facts import Edge

_READS = Edge("reported", 1)


def add_exposures(contents: Contents, exposures: Iterable[Exposure]) -> None:
    for exposure in exposures:
        contents.subjects[exposure.id] = Subject(exposure.id, "exposure", "", exposure.name)
        contents.entries[exposure.id] = {exposure.id: Entry(exposure.id)}
        for node in exposure.nodes:
            entry = node.version.id if node.version else node.id
            contents.edges[End(node.dataset.id, entry), End(exposure.id, exposure.id)] = _READS
