import argparse
from typing import Any

from django.core.management import CommandError

from graphapp.lineage.graph.model import DEFAULT_DEPTH, DEFAULT_MAX_NODES
from graphapp.management.questions import ClientCommand, as_json, checked, flag
from graphapp.management.summaries import COMMANDS
from graphapp.queries.graph import TREE, PictureQuery
from graphapp.queries.shapes.graph import lineage_shape
from graphapp.render.formats import FORMATS
from graphapp.render.formats.svg_style import THEMES

_FOR_DRAWINGS = {
    "group",
    "hideRuns",
    "hide",
    "columns",
    "trace",
    "traceField",
    "compare",
    "compareAt",
    "impact",
    "theme",
    "timeZone",
}


class Command(ClientCommand):
    help = f"{COMMANDS['graph']}."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "nodeId", metavar="NODE", help="a table's or job's name or its node id, with any @VERSION; or run:ID"
        )
        parser.add_argument("--direction", choices=["upstream", "downstream", "both"], help="default: both")
        parser.add_argument("--depth", metavar="N", help=f"how many runs or jobs to cross (default: {DEFAULT_DEPTH})")
        parser.add_argument("--max-nodes", dest="maxNodes", metavar="N", help=f"default: {DEFAULT_MAX_NODES}")
        parser.add_argument("--at", metavar="TIME", help="answer as of this time")
        parser.add_argument("--from", metavar="TIME", help="the start of a range")
        parser.add_argument("--to", metavar="TIME", help="the end of a range")
        parser.add_argument("--loads", metavar="DATASET", action="append", help="unfold its earlier loads, or `all`")
        parser.add_argument(
            "--services", action="store_true", default=None, help="add the services that write and read the datasets"
        )
        parser.add_argument("--namespace", help="says where to split a NODE that can be read in two ways")
        parser.add_argument(
            "--format", dest="output", choices=[TREE, *FORMATS], default=TREE, help="json is that of GET /lineage"
        )
        drawn = parser.add_argument_group("for svg, dot, mermaid, graphml and csv")
        drawn.add_argument("--group", choices=["namespace", "schema", "parent"])
        drawn.add_argument("--hide-runs", dest="hideRuns", action="store_true", default=None, help="datasets alone")
        drawn.add_argument("--hide", metavar="PATTERN", action="append", help="hide the datasets that match")
        drawn.add_argument("--columns", metavar="DATASET", action="append", help="unfold its columns, or `all`")
        drawn.add_argument("--trace", metavar="DATASET", help="with --trace-field: show that column's path")
        drawn.add_argument("--trace-field", dest="traceField", metavar="COLUMN")
        drawn.add_argument("--compare", metavar="NODE", help="mark what differs from this node, or from `previous`")
        drawn.add_argument("--compare-at", dest="compareAt", metavar="TIME", help="mark what differs from that time")
        drawn.add_argument("--impact", action="store_true", default=None, help="mark what NODE reached")
        drawn.add_argument("--theme", choices=THEMES)
        drawn.add_argument("--time-zone", dest="timeZone", metavar="ZONE", help="such as Europe/London (default: UTC)")

    def handle(self, *args: Any, output: str, **options: Any) -> None:
        given = {name: value for name, value in options.items() if value is not None}
        drawn = output not in (TREE, "json")
        if not drawn and (
            unused := given.keys() & (_FOR_DRAWINGS | {"services"} if output == "json" else _FOR_DRAWINGS)
        ):
            raise CommandError(f"{flag(min(unused))} does not apply to --format {output}.")
        query = checked(PictureQuery, {**given, "format": output})
        if output == "json":
            text = self.ask(
                "/lineage", query, str, lambda history: as_json(lineage_shape(history, query.graph(history)))
            )
        else:
            text = self.ask("/graph", query, str, query.text)
        self.stdout.write(text)
