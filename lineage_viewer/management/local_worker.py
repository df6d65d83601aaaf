"""The Celery worker that a server runs for itself when no broker is set."""

import logging
import os
import subprocess
import sys
import threading

from django.conf import settings

from graphapp.operations.workers import heartbeats

logger = logging.getLogger(__name__)
RESTART_SECONDS = 1


class LocalWorker:
    """Keeps one worker process running for the length of a `with` block."""

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._supervisor = threading.Thread(target=self._supervise, name="worker-supervisor", daemon=True)
        # The worker ends when this pipe closes, which the system sees to even if the server is killed.
        self._worker_end, self._server_end = os.pipe()

    def __enter__(self) -> None:
        heartbeats.expect_one()
        self._supervisor.start()

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        os.close(self._server_end)
        self._supervisor.join()
        os.close(self._worker_end)

    def _supervise(self) -> None:
        while True:
            # Its own session keeps the terminal's Ctrl-C from it.
            status = subprocess.call(_worker_command(), stdin=self._worker_end, start_new_session=True)
            if self._stopping.wait(RESTART_SECONDS):
                return
            logger.warning("The worker ended with status %s. Starting another.", status)


def _worker_command() -> list[str]:
    # A checkout need not be installed. -P keeps files in the current folder from shadowing modules.
    script = settings.ASSET_DIR / "manage.py"
    program = [str(script)] if script.exists() else ["-P", "-m", "lineage_viewer"]
    return [sys.executable, *program, "worker", "--until-stdin-closes"]


def exit_when_stdin_closes() -> None:
    """Run in the worker. Ending abruptly is safe: a batch commits whole, and the next worker resumes the upload."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=watch, name="server-watch", daemon=True).start()
