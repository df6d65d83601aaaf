"""Find the incident that a person's mark on a version has opened."""

from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.node_ids import resolve
from graphapp.lineage.quality.signals import signal_id


def incident_of_mark(sight: Sight, version_id: str) -> str | None:
    version = resolve(sight.history, version_id).version
    outline = version and sight.findings.outline_of(signal_id("marked_bad", version.dataset.key, version.uuid))
    return outline.members[0] if outline else None
