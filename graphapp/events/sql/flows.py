"""Which inputs of a script feed which of its outputs."""

from collections import defaultdict

from graphapp.events.facts import Merged
from graphapp.events.sql.script import Script
from graphapp.events.sql.statements import Action
from graphapp.events.sql.table_names import TableNames, parts_of
from graphapp.events.sql.writes import STARTS_AFRESH, new_name
from graphapp.util.ids import Name

_WITHOUT_READS = frozenset({Action.TRUNCATE, Action.DROP, Action.MAINTAIN, Action.NONE})
_Table = Name | tuple[str, ...]  # an output, or the last part of the name of a table that is none


def note_flows(script: Script, merged: Merged) -> None:
    """Set `sql_sources` on outputs, and `written_first` on inputs. Nothing is set unless every statement is clear.

    An output's sources include those of the tables that the script wrote on the way to it.
    """
    if len(script.statements) < 2 or not merged.inputs or Action.UNKNOWN in script.actions:
        return
    if len(merged.outputs) < 2 and merged.inputs.keys().isdisjoint(merged.outputs):
        return
    inputs, outputs = TableNames(merged.inputs.items()), TableNames(merged.outputs.items())

    def identify(table: str) -> _Table:
        return outputs.find(table) or parts_of(table)[-1:]

    sources: dict[_Table, set[Name]] = defaultdict(set)
    filled: set[_Table] = set()
    first_read_is_own: dict[Name, bool] = {}
    for statement in script.statements:
        if statement.action in _WITHOUT_READS:
            tables = []
        elif statement.action is Action.RENAME:
            tables = [statement.renamed_from]
        else:
            tables = [read.table for read in script.reads[statement.position]]
        flowing: set[Name] = set()
        for table in tables:
            for name in inputs.candidates(table):
                flowing.add(name)
                first_read_is_own.setdefault(name, name in filled)
            flowing |= sources[identify(table)]
        target = identify(new_name(statement))
        if statement.action in STARTS_AFRESH and statement.action is not Action.DROP and isinstance(target, Name):
            sources[target] = set()
        sources[target] |= flowing
        if statement.action not in _WITHOUT_READS:
            filled.add(target)

    # An input that the SQL does not name, such as the table behind a view, may feed any output.
    unplaced = merged.inputs.keys() - first_read_is_own.keys()
    for name, known in merged.outputs.items():
        if name in filled:
            known["sql_sources"] = frozenset(sources[name] | unplaced)
    for name, is_own in first_read_is_own.items():
        if is_own:
            merged.inputs[name]["written_first"] = True
