"""Trino's OpenLineage event listener."""

import re

from graphapp.events.event import Event
from graphapp.events.facets.columns import mark_untyped_schema_partial
from graphapp.events.facts import Merged, fact
from graphapp.events.producers.producer import Producer
from graphapp.events.sql.fingerprint import DATE
from graphapp.events.sql.script import Script
from graphapp.events.sql.statements import Action
from graphapp.util.ids import Name, name_of

_QUERY_ID = re.compile(r"\d{8}_\d{6}_\d{5}_[a-z0-9]{5}")
_SOME_COLUMNS = frozenset({Action.UPDATE, Action.DELETE, Action.MERGE, Action.MAINTAIN})
_MOST_TABLES_NAMED = 10


def _translate_event(event: Event) -> None:
    script = fact(event.job_known, "sql")
    if script and script.statements and event.job and _QUERY_ID.search(event.job.name):
        # By default each query is a job of its own. Those that do the same to the same tables are one job.
        name = _QUERY_ID.sub(lambda _: _described(script), event.job.name, count=1)
        event.job_known = event.job_known | {"sameJob": name_of(event.job.namespace, name)}


def _described(script: Script) -> str:
    statement = script.statements[0]
    sources = sorted({read.table.lower() for read in script.all_reads})[:_MOST_TABLES_NAMED]
    if not (statement.table or sources):
        return f"{statement.action.value} {script.shape.partition('|')[0]}"
    words = [statement.action.value, statement.table.lower(), f"from {', '.join(sources)}" if sources else ""]
    return DATE.sub("{date}", " ".join(filter(None, words)))


def _translate_run(merged: Merged, job: Name | None) -> None:
    """A schema lists only the columns that the query read or set."""
    for known in merged.inputs.values():
        mark_untyped_schema_partial(known)
    script = merged.job.get("sql")
    if script and not script.actions.isdisjoint(_SOME_COLUMNS):
        for known in merged.outputs.values():
            known.pop("schema", None)


PRODUCER = Producer(integrations=("TRINO",), translate_event=_translate_event, translate_run=_translate_run)
