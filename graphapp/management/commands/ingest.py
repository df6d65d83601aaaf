import argparse
import sys
from typing import Any

from django.core.management import CommandError

from graphapp.events.files.options import ReadOptions
from graphapp.ingest.receiving.report import Report
from graphapp.management import from_marquez, inputs
from graphapp.management.importing import import_files
from graphapp.management.questions import ClientCommand
from graphapp.management.remote import Sender
from graphapp.management.store import prepare_store
from graphapp.management.summaries import COMMANDS
from graphapp.management.terminal import print_report
from lineage_viewer.client.errors import ClientError
from lineage_viewer.client.server import Server


class Command(ClientCommand):
    help = f"{COMMANDS['ingest']}. Exits with 1 if any record was rejected; the others are still stored."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("files", nargs="*", metavar="FILE", help="a file, a folder, or - for standard input")
        inputs.add_read_arguments(parser)
        from_marquez.add_arguments(parser)

    def handle(self, *args: Any, files: list[str], **options: Any) -> None:
        if (source := options["from_marquez"]) is not None:
            if files or self.server:
                raise CommandError(
                    "--from-marquez copies into the local store, and takes no FILE, --url or LINEAGE_URL.", returncode=2
                )
            report = from_marquez.copy_events(self, source, options["marquez_token"], options["from_start"])
        elif options["marquez_token"] or options["from_start"]:
            raise CommandError("--marquez-token and --from-start need --from-marquez.", returncode=2)
        elif not files:
            raise CommandError("Name a FILE, a folder or - for standard input, or give --from-marquez.", returncode=2)
        else:
            how = inputs.read_options(options)
            report = self._send(files, how, self.server) if self.server else self._import(files, how)
        print_report(self, report)
        if report.spooled:
            self.stdout.write(f"{report.spooled:,} more wait on the server's disk until its database is back.")
        if report.rejected:
            sys.exit(1)

    def _import(self, files: list[str], how: ReadOptions) -> Report:
        prepare_store()
        return import_files(files, how)

    def _send(self, files: list[str], how: ReadOptions, server: Server) -> Report:
        report = Report()
        try:
            with inputs.reading(files, how) as items:
                Sender(server, report).send(items)
        except ClientError:
            if report != Report():
                print_report(self, report)
            raise
        return report
