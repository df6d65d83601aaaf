"""Add to an event the tables that only its SQL names."""

import re

from graphapp.events.event import TERMINAL, Event, Kind, Mention
from graphapp.events.facts import fact
from graphapp.events.sql.script import Script
from graphapp.events.sql.statements import Action
from graphapp.events.sql.table_names import TableNames, parts_of
from graphapp.events.sql.writes import new_name, sibling
from graphapp.util.ids import Name, name_of

_CHANGES_NOTHING = frozenset({Action.NONE, Action.UNKNOWN, Action.MAINTAIN, Action.DROP})
_OF_THE_DATABASE = re.compile(r"(?:^|\.)(?:information_schema\.|pg_catalog\.|sys\.|pg_\w+$|sqlite_\w+$|dual$)|/", re.I)


def add_unlisted_tables(script: Script, event: Event) -> None:
    """At a run's end, when its producer has listed all that it will."""
    if event.job is None or not (event.kind in TERMINAL or event.kind == Kind.UNTYPED):
        return
    if not (event.inputs or event.outputs):
        job_type = fact(event.job_known, "jobType")
        # Under a parent, SQL alone is one statement of the parent's work.
        if "parent" in event.run_known and not (job_type and job_type.job_type == "TASK"):
            return
        event.outputs = _guessed({name_of(event.job.namespace, table) for table in _tables_left(script)})
    if not event.outputs:
        return
    mentions = event.inputs + event.outputs
    listed = {parts[-1] for mention in mentions if (parts := parts_of(mention.name.name))}
    if (seen := script.last_parts_read) is not None and seen <= listed:
        return
    named = TableNames((mention.name, mention.known) for mention in mentions)
    found = {table: named.candidates(table) for table in _tables_from_outside(script)}
    # An input that the SQL does not name may be one of these tables under another name.
    if {read.name for read in event.inputs} <= set().union(*found.values()):
        beside = min(output.name for output in event.outputs)
        is_guess = "guessed" in event.outputs[0].known
        missing = (table for table, names in found.items() if not names)
        names = (name_of(beside.namespace, table) if is_guess else sibling(beside, table) for table in missing)
        event.inputs = [*event.inputs, *_guessed({name for name in names if name})]


def _guessed(names: set[Name]) -> list[Mention]:
    return [Mention(name, {"implied": True, "guessed": True}) for name in sorted(names)]


def _tables_left(script: Script) -> set[str]:
    """Those that it writes, and that outlast it."""
    tables: dict[tuple[str, ...], str] = {}
    temporary = {parts_of(statement.table) for statement in script.statements if statement.temporary}
    for statement in script.statements:
        tables.pop(parts_of(statement.table if statement.action is Action.DROP else statement.renamed_from), None)
        if statement.action not in _CHANGES_NOTHING and parts_of(name := new_name(statement)) not in temporary:
            tables.setdefault(parts_of(name), name)
    return set(tables.values())


def _tables_from_outside(script: Script) -> set[str]:
    made: set[tuple[str, ...]] = set()
    tables = set()
    for statement in script.statements:
        if statement.action not in (Action.DELETE, Action.TRUNCATE, Action.DROP, Action.MAINTAIN, Action.UNKNOWN):
            tables |= {read.table for read in script.reads[statement.position] if parts_of(read.table) not in made}
        elif statement.action is Action.DELETE:
            tables |= {read.table for read in script.reads[statement.position]} - {statement.table}
        if statement.action in (Action.CREATE, Action.CREATE_VIEW, Action.RENAME) or statement.temporary:
            made.add(parts_of(new_name(statement)))
    return {table for table in tables if not _OF_THE_DATABASE.search(table)}
