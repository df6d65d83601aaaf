"""Trino's OpenLineage event listener."""

import re

from graphapp.events.event import Event
from graphapp.events.facets.columns import mark_untyped_schema_partial
from graphapp.events.facts import Merged, fact
from graphapp.events.producers.producer import Producer
from graphapp.events.sql.fingerprint import DATE
from graphapp.events.sql.script import Script
from graphapp.events.sql.statements import Action
from graphapp.util.ids import Name, key_of, name_of

_QUERY_ID = re.compile(r"\d{8}_\d{6}_\d{5}_[a-z0-9]{5}")
_SOME_COLUMNS = frozenset({Action.UPDATE, Action.DELETE, Action.MERGE, Action.MAINTAIN})


def _translate_event(event: Event) -> None:
    script = fact(event.job_known, "sql")
    if script and script.statements and event.job and _QUERY_ID.search(event.job.name):
        # By default each query is a job of its own. Those that do the same to the same tables are one job.
        name = _QUERY_ID.sub(lambda _: _described(script), event.job.name, count=1)
        event.job_known = event.job_known | {"sameJob": name_of(event.job.namespace, name)}


def _described(script: Script) -> str:
    """The tables go into a hash, since those who see a job's name may not be allowed to know of them."""
    statement = script.statements[0]
    tables = sorted({DATE.sub("", read.table.lower()) for read in script.all_reads})
    same = (
        (DATE.sub("", statement.table.lower()), tables) if statement.table or tables else script.shape.partition("|")[0]
    )
    return f"{statement.action.value} {key_of(same) % 16**12:012x}"


def _translate_run(merged: Merged, job: Name | None) -> None:
    """A schema lists only the columns that the query read or set."""
    for known in merged.inputs.values():
        mark_untyped_schema_partial(known)
    script = merged.job.get("sql")
    if script and not script.actions.isdisjoint(_SOME_COLUMNS):
        for known in merged.outputs.values():
            known.pop("schema", None)


PRODUCER = Producer(
    integrations=("TRINO",), lists_its_tables=True, translate_event=_translate_event, translate_run=_translate_run
)
