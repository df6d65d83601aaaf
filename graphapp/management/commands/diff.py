import argparse
import sys
from collections.abc import Iterator
from typing import Any

from django.core.management import CommandError

from graphapp.lineage.diff import Line
from graphapp.lineage.diff.by_column import columns_in_words
from graphapp.lineage.diff.excerpts import changed_lines
from graphapp.lineage.graph.model import DEFAULT_DEPTH, DEFAULT_MAX_NODES
from graphapp.management.questions import GateCommand, as_json, as_text, checked
from graphapp.management.summaries import COMMANDS
from graphapp.queries.diff import Diff, DiffChange, DiffQuery
from graphapp.util.text import plural

DIFFERENT = 1
_MARKS = {"same": " ", "removed": "-", "added": "+"}
_BASELINES = {
    "given": "",
    "previous": " (the one before)",
    "same_logical_date": " (for the same logical date)",
    "earlier_logical_date": " (for the logical date before)",
    "last_completed": " (the last that completed)",
    "last_good": " (the last good one)",
}


class Command(GateCommand):
    help = f"{COMMANDS['diff']}. Exits with 0 if nothing did, 1 if something did, and 2 if it cannot tell."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("from", metavar="A", nargs="?", help="the earlier node (default: see --baseline)")
        parser.add_argument("to", metavar="B", help="a version, a run, or a dataset or job for its latest")
        parser.add_argument("--from-at", dest="fromAt", metavar="TIME", help="take A, or else B, as of this time")
        parser.add_argument("--to-at", dest="toAt", metavar="TIME", help="take B as of this time")
        parser.add_argument(
            "--baseline",
            choices=["last_good", "previous"],
            help="without A, what a bad B is compared with (default: last_good)",
        )
        parser.add_argument("--field", metavar="COLUMN", help="leave out what cannot reach this column of B")
        parser.add_argument("--depth", metavar="N", help=f"how many runs to cross (default: {DEFAULT_DEPTH})")
        parser.add_argument("--max-nodes", dest="maxNodes", metavar="N", help=f"default: {DEFAULT_MAX_NODES}")
        parser.add_argument("--namespace", help="says where to split an id that can be read in two ways")
        parser.add_argument(
            "--format", dest="output", choices=["text", "json"], default="text", help="json is that of GET /diff"
        )

    def handle(self, *args: Any, output: str, **options: Any) -> None:
        query = checked(DiffQuery, {**options, "whole": output == "text"})
        found = self.ask("/diff", query, Diff, query.reply)
        self.stdout.write(as_json(found) if output == "json" else as_text(_report(found, options["field"])))
        if found.changes:
            sys.exit(DIFFERENT)
        within_scope = found.beyond_depth and options["depth"] is not None  # a depth that was given is no cut
        if len(found.notices) > within_scope:
            raise CommandError(f"Cannot tell whether anything changed. {' '.join(_gaps(found))}")


def _gaps(found: Diff) -> list[str]:
    flags = {"--max-nodes": found.truncated, "--depth": found.beyond_depth}
    return found.notices + [f"Raise {flag}." for flag, was_reached in flags.items() if was_reached]


def _report(found: Diff, field: str | None) -> Iterator[str]:
    yield f"from {found.from_.node_id}{_BASELINES[found.baseline]}"
    yield f"to   {found.to.node_id}"
    node_id = None
    for change in found.changes:
        if change.node_id != node_id:
            node_id = change.node_id
            yield from ("", node_id + (f" ({plural(change.distance, 'run')} upstream)" if change.distance else ""))
        yield from _described(change)
    yield ""
    count = plural(len(found.changes), "change") if found.changes else "No changes"
    yield f"{count}." if found.complete else f"{count} in the part compared."
    if found.left_out:
        yield f"{plural(found.left_out, 'change')} cannot reach {field}."
    yield from _gaps(found)


def _described(change: DiffChange) -> Iterator[str]:
    yield f"  {change.kind}: {change.summary}"
    if change.kind == "sql_changed":
        yield f"    {columns_in_words(change.columns)}"
    if change.kind == "column_mapping_changed":
        for mark, sources, others in (("-", change.before, change.after), ("+", change.after, change.before)):
            for source in (source for source in sources if source not in others):
                yield f"      {mark} {source['datasetId']} {source['field']} {', '.join(source['transformations'])}"
    for op, text in changed_lines([Line(line.op, line.text) for line in change.lines or ()]):
        yield f"        … {text}" if op == "skipped" else f"      {_MARKS[op]} {text}".rstrip()
