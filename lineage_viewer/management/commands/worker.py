import argparse
import sys
import warnings
from typing import Any

from celery.exceptions import SecurityWarning

from graphapp.management.store import StoreCommand, prepare_store
from graphapp.management.summaries import COMMANDS
from graphapp.operations.workers.celery_app import app
from graphapp.operations.workers.heartbeats import beating
from lineage_viewer.management.local_worker import exit_when_stdin_closes

# Threads, so that a small upload need not wait for a large one and a worker stays one process.
THREADS = 4


class Command(StoreCommand):
    help = COMMANDS["worker"]

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--until-stdin-closes", action="store_true", help=argparse.SUPPRESS)

    def handle(self, *args: Any, until_stdin_closes: bool, **options: Any) -> None:
        if until_stdin_closes:
            exit_when_stdin_closes()
        prepare_store()
        if not until_stdin_closes:
            print(f"The worker takes tasks from {app.connection().as_uri()}. Press Ctrl-C to stop.", flush=True)
        # As root Celery warns, and recommends an option that this command does not have.
        warnings.simplefilter("ignore", SecurityWarning)
        worker = app.Worker(
            pool="threads",
            concurrency=THREADS,
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        with beating():
            worker.start()
        sys.exit(worker.exitcode)
