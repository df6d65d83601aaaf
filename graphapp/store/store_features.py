"""Find which kinds of fact a store holds at all. One look spares a query for each at every hop of a walk."""

from typing import NamedTuple

from graphapp.models import JobEdge
from graphapp.store.security.unfiltered import have_rows


class StoreFeatures(NamedTuple):
    """False means that there is none. True promises nothing, since the reader may not be allowed to see any."""

    job_events: bool
    dataset_events: bool
    streams: bool
    views: bool
    labelled_versions: bool
    partition_reads: bool
    tests_by_runs: bool
    notes: bool
    tags: bool
    declared_modes: bool


# In the order of the fields. Each condition is that of a partial index, so none of these scans a table.
_SOURCES = (
    "graphapp_jobstatement",
    "graphapp_observation",
    "graphapp_run WHERE streaming ORDER BY job_id",
    f"graphapp_jobedge WHERE role = {JobEdge.Role.DEFINES_VIEW:d} ORDER BY job_id",
    "graphapp_version WHERE label_key IS NOT NULL ORDER BY dataset_id, label_key",
    "graphapp_access WHERE NOT writes AND partitions IS NOT NULL ORDER BY dataset_id",
    "graphapp_access WHERE tests_id IS NOT NULL ORDER BY dataset_id",
    "graphapp_note",
    "graphapp_tagging",
    "graphapp_declaredmode",
)


def find_features() -> StoreFeatures:
    return StoreFeatures(*have_rows(_SOURCES))
