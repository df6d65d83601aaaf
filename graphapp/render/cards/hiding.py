"""Which cards the options hide, and the paths that lead through them."""

import fnmatch
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Literal, TypeVar

from graphapp.lineage.errors import BadQuestion
from graphapp.render.cards.contents import Topology
from graphapp.render.cards.options import Options

Cause = Literal["namespace", "jobs", "pattern"]
Vertex = TypeVar("Vertex", bound=Hashable)

MOST_HIDDEN_PATHS = 50_000  # hiding one card between m and n others makes m × n edges


def hidden_cards(topology: Topology, options: Options) -> dict[str, Cause]:
    patterns = [re.compile(fnmatch.translate(pattern), re.IGNORECASE) for pattern in options.hide]
    hidden: dict[str, Cause] = {}
    for subject in topology.subjects:
        if subject.id == topology.focus:
            continue
        if options.hide_runs and subject.kind == "job":
            hidden[subject.id] = "jobs"
        elif options.namespaces and subject.is_in_a_namespace and subject.namespace not in options.namespaces:
            hidden[subject.id] = "namespace"
        elif patterns and subject.kind == "dataset":
            name = subject.name
            forms = {name, name.rstrip("/").rpartition("/")[2], name.rpartition(".")[2]}
            if any(pattern.match(form) for pattern in patterns for form in forms):
                hidden[subject.id] = "pattern"
    return hidden


def bridged(
    edges: Iterable[tuple[Vertex, Vertex]], is_hidden: Callable[[Vertex], bool]
) -> Iterator[tuple[Vertex, Vertex, Vertex, Vertex]]:
    """Each path between two shown vertices with only hidden ones inside: its first, second, last but one and last."""
    onwards: dict[Vertex, list[Vertex]] = {}
    entrances: dict[Vertex, list[Vertex]] = {}
    for origin, destination in edges:
        if is_hidden(origin):
            onwards.setdefault(origin, []).append(destination)
        elif is_hidden(destination):
            entrances.setdefault(destination, []).append(origin)
        else:
            yield origin, destination, origin, destination

    paths = 0
    for entrance, origins in entrances.items():
        inside, seen = [entrance], {entrance}
        for vertex in inside:
            for following in onwards.get(vertex, ()):
                if following in seen:
                    continue
                seen.add(following)
                if is_hidden(following):
                    inside.append(following)
                    continue
                paths += len(origins)
                if paths > MOST_HIDDEN_PATHS:
                    raise BadQuestion(
                        f"More than {MOST_HIDDEN_PATHS:,} paths lead through the hidden cards, which is too many to "
                        "draw. Hide less, or lower the depth."
                    )
                for origin in origins:
                    yield origin, entrance, vertex, following
