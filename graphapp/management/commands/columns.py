import argparse
from typing import Any

from django.core.management import CommandError

from graphapp.lineage.graph.model import DEFAULT_DEPTH, DEFAULT_MAX_NODES
from graphapp.management.questions import ClientCommand, as_json, checked
from graphapp.management.summaries import COMMANDS
from graphapp.queries.columns import ColumnQuery
from graphapp.queries.tagged_columns import TagQuery


class Command(ClientCommand):
    help = f"{COMMANDS['columns']}."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "nodeId", metavar="NODE", nargs="?", help="a datasetField: id, or a dataset, job or run for all its columns"
        )
        parser.add_argument("--tag", help="in place of NODE: the columns with this tag, and those made from them")
        parser.add_argument("--field", metavar="COLUMN", help="this column of NODE alone")
        parser.add_argument("--direction", choices=["upstream", "downstream", "both"], default="both")
        parser.add_argument(
            "--direct",
            dest="indirect",
            action="store_const",
            const="false",
            help="leave out joins, filters and the like",
        )
        parser.add_argument("--depth", metavar="N", help=f"how many column edges to follow (default: {DEFAULT_DEPTH})")
        parser.add_argument("--max-nodes", dest="maxNodes", metavar="N", help=f"default: {DEFAULT_MAX_NODES}")
        parser.add_argument("--at", metavar="TIME", help="answer as of this time")
        parser.add_argument(
            "--loads", action="append", metavar="ID", help="`all` or a dataset: walk back through its earlier loads"
        )
        parser.add_argument("--namespace", help="says where to split a NODE that can be read in two ways")
        parser.add_argument(
            "--format",
            dest="output",
            choices=["tree", "json"],
            default="tree",
            help="json is that of GET /column-lineage",
        )

    def handle(self, *args: Any, output: str, **options: Any) -> None:
        if bool(options["nodeId"]) == bool(options["tag"]):
            raise CommandError("Give either NODE or --tag.")
        given = {**options, "format": output}
        query: TagQuery | ColumnQuery = checked(TagQuery, given) if options["tag"] else checked(ColumnQuery, given)
        route = "/tagged-columns" if options["tag"] else "/column-lineage"
        answer = query.tree if output == "tree" else lambda history: as_json(query.reply(history))
        self.stdout.write(self.ask(route, query, str, answer))
