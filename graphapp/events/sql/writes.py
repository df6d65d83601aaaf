"""What a script leaves of each dataset that it writes."""

from collections import defaultdict
from typing import Any

from graphapp.events.event import Event, Mention
from graphapp.events.facets.dataset import Lifecycle
from graphapp.events.facts import Write, add_implied_inputs, fact
from graphapp.events.sql.script import Script
from graphapp.events.sql.statements import Action, Statement
from graphapp.events.sql.table_names import Datasets, TableNames, parts_of
from graphapp.util.ids import Name, name_of

STARTS_AFRESH = frozenset(
    {Action.OVERWRITE, Action.TRUNCATE, Action.CREATE, Action.CREATE_VIEW, Action.DROP, Action.RENAME}
)
_LIFECYCLE_ACTIONS = frozenset({Action.CREATE_VIEW, Action.DROP, Action.RENAME})
_KEEPS_DEFINITION = frozenset({Action.MAINTAIN, Action.ALTER})


def statements_by_dataset(script: Script, outputs: Datasets) -> dict[Name, list[Statement]]:
    """In order. A rename counts as a DROP of the old name."""
    names = TableNames(outputs)
    found: dict[Name, list[Statement]] = defaultdict(list)
    for statement in script.statements:
        if statement.renamed_from and (old := names.find(statement.renamed_from)):
            found[old].append(Statement(statement.position, Action.DROP, statement.renamed_from))
        if name := names.find(new_name(statement)):
            found[name].append(statement)
    return found


def new_name(statement: Statement) -> str:
    """`ALTER TABLE shop.a RENAME TO b` keeps the table in its schema."""
    schema, dot, _ = statement.renamed_from.rpartition(".")
    return statement.table if "." in statement.table else f"{schema}{dot}{statement.table}"


def note_writes(script: Script, outputs: dict[Name, dict[str, Any]]) -> None:
    """Set `sql_write` on each output that the script names, with the partitions that it overwrites."""
    if len(outputs) == 1 and script.statements == (Statement(0, Action.MAINTAIN),):
        # A procedure of Iceberg's, which takes its table as a text.
        next(iter(outputs.values()))["sql_write"] = Write.NOTHING
    for name, statements in statements_by_dataset(script, outputs.items()).items():
        known, actions = outputs[name], {statement.action for statement in statements} - {Action.MAINTAIN}
        if not actions.isdisjoint(STARTS_AFRESH):
            known["sql_write"] = Write.REPLACES
            dropped_again = Action.CREATE in actions and statements[-1].action is Action.DROP
            if dropped_again or any(statement.temporary for statement in statements):
                known["temporary"] = True
        elif Action.OVERWRITE_PART in actions:
            known["sql_write"] = Write.REPLACES_PART
            partitions = {statement.partition for statement in statements if statement.action is not Action.MAINTAIN}
            if all(partitions):
                known.setdefault("subset", tuple(sorted(partitions)))
        elif actions:
            known["sql_write"] = Write.ADDS
        elif Action.UNKNOWN not in script.actions:
            known["sql_write"] = Write.NOTHING


def note_lifecycles(script: Script, event: Event) -> None:
    """Mark the outputs that the script leaves as a view, dropped or renamed, where no facet says so."""
    if script.actions.isdisjoint(_LIFECYCLE_ACTIONS):
        return
    by_dataset = statements_by_dataset(script, ((output.name, output.known) for output in event.outputs))
    for output in event.outputs:
        changes = [found for found in by_dataset.get(output.name, ()) if found.action not in _KEEPS_DEFINITION]
        action = changes[-1].action if changes else None
        if action is Action.CREATE_VIEW:
            output.known = {"datasetType": True} | output.known
        elif action is Action.DROP:
            output.known = {"lifecycleStateChange": Lifecycle("DROP", None)} | output.known
        elif action is Action.RENAME and not fact(output.known, "lifecycleStateChange"):
            _note_rename(script, changes[-1], output, event)


def _note_rename(script: Script, rename: Statement, output: Mention, event: Event) -> None:
    old_parts = parts_of(rename.renamed_from)
    if any(found.position < rename.position and parts_of(found.table) == old_parts for found in script.statements):
        return  # the script built it under the old name, so it comes from the script's inputs
    named = TableNames((mention.name, mention.known) for mention in (*event.inputs, *event.outputs))
    old = named.find(rename.renamed_from) or sibling(output.name, rename.renamed_from)
    if old and old != output.name:
        output.known = output.known | {"lifecycleStateChange": Lifecycle("RENAME", old)}
        add_implied_inputs(event, {old})


def sibling(dataset: Name, table: str) -> Name | None:
    """The name of another table of the dataset's database, with as many parts and in the same case."""
    if "/" in dataset.name:
        return None
    own, other = dataset.name.split("."), (table.upper() if dataset.name.isupper() else table).split(".")
    return name_of(dataset.namespace, ".".join([*own[: -len(other)], *other[-len(own) :]]))
