import argparse
import sys
from typing import Any

from django.core.management import CommandError

from graphapp.events.files.options import ReadOptions
from graphapp.ingest.receiving.report import Report
from graphapp.management import from_marquez, inputs
from graphapp.management.importing import import_files
from graphapp.management.remote import Sender, SendingFailed
from graphapp.management.store import StoreCommand, prepare_store
from graphapp.management.summaries import COMMANDS
from graphapp.management.terminal import print_report, printable


class Command(StoreCommand):
    help = f"{COMMANDS['ingest']}. Exits with 1 if any record was rejected; the others are still stored."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("files", nargs="*", metavar="FILE", help="a file, a folder, or - for standard input")
        parser.add_argument("--url", help="send to this server instead of writing to the local store")
        inputs.add_read_arguments(parser)
        from_marquez.add_arguments(parser)

    def handle(self, *args: Any, files: list[str], url: str | None, **options: Any) -> None:
        if (source := options["from_marquez"]) is not None:
            if files or url is not None:
                raise CommandError(
                    "--from-marquez copies into the local store, and takes no FILE or --url.", returncode=2
                )
            report = from_marquez.copy_events(self, source, options["marquez_token"], options["from_start"])
        elif options["marquez_token"] or options["from_start"]:
            raise CommandError("--marquez-token and --from-start need --from-marquez.", returncode=2)
        elif not files:
            raise CommandError("Name a FILE, a folder or - for standard input, or give --from-marquez.", returncode=2)
        else:
            how = inputs.read_options(options)
            report = self._import(files, how) if url is None else self._send(files, how, url)
        print_report(self, report)
        if report.spooled:
            self.stdout.write(f"{report.spooled:,} more wait on the server's disk until its database is back.")
        if report.rejected:
            sys.exit(1)

    def _import(self, files: list[str], how: ReadOptions) -> Report:
        prepare_store()
        return import_files(files, how)

    def _send(self, files: list[str], how: ReadOptions, url: str) -> Report:
        report = Report()
        try:
            # print() rather than self.stderr, so that the line goes above the progress bar.
            sender = Sender(url, report, on_retry=lambda notice: print(printable(notice), file=sys.stderr))
            with inputs.reading(files, how) as items:
                sender.send(items)
        except SendingFailed as error:
            if report != Report():
                print_report(self, report)
            raise CommandError(printable(str(error))) from None
        return report
