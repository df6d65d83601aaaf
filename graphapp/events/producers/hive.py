"""Hive's OpenLineage hook. It sends no lifecycle, but names the kind of each statement."""

from msgspec import Struct

from graphapp.events.facets.dataset import Lifecycle
from graphapp.events.facets.reading import reads
from graphapp.events.facts import Merged, Write
from graphapp.events.producers.producer import Producer
from graphapp.util.ids import Name

_WRITES = {
    **dict.fromkeys(("CREATETABLE_AS_SELECT", "ALTER_MATERIALIZED_VIEW_REBUILD"), Write.REPLACES),
    **dict.fromkeys(("ALTERTABLE_ADDPARTS", "ALTERTABLE_DROPPARTS", "MSCK"), Write.ADDS),
    **dict.fromkeys(("ANALYZE_TABLE", "ALTERTABLE_COMPACT", "ALTER_TABLE_MERGE"), Write.NOTHING),
}


class _Query(Struct, rename="camel"):
    operation_name: str | None = None


@reads(_Query, repeats=False)
def _operation(facet: _Query, namespace: str) -> str | None:
    return facet.operation_name


def _translate_run(merged: Merged, job: Name | None) -> None:
    operation = merged.run.get("hive_query")
    for known in merged.outputs.values():
        if operation in ("DROPTABLE", "DROPVIEW"):
            known.setdefault("lifecycleStateChange", Lifecycle("DROP", None))
        elif operation in _WRITES and "sql_write" not in known:
            known["write"] = _WRITES[operation]


PRODUCER = Producer(run_readers={"hive_query": _operation}, translate_run=_translate_run)
