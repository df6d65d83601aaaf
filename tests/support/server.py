"""The real command line, run as a user would run it."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import requests

from tests.support.programs import PATIENCE_SECONDS, wait_until

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
CLI = (sys.executable, "-m", "lineage_viewer")
MANAGE = (sys.executable, str(ROOT / "manage.py"))


class FolderDatabases:
    """Under `pytest --postgres`, each data folder has a database of its own in place of its SQLite file."""

    def __init__(self):
        self.postgres = None
        self._urls = {}
        self._lock = threading.Lock()

    def url(self, folder):
        with self._lock:
            if self.postgres and Path(folder) not in self._urls:
                self._urls[Path(folder)] = self.postgres.create_store()
            return self._urls.get(Path(folder), "")

    def drop(self, folder):
        if url := self._urls.pop(Path(folder), None):
            self.postgres.drop_database(url)


folder_databases = FolderDatabases()


def database_of(data_dir, env):
    """Empty for SQLite. A test's own choice comes first."""
    return env["LINEAGE_DATABASE_URL"] if "LINEAGE_DATABASE_URL" in (env or {}) else folder_databases.url(data_dir)


def environment(data_dir, env=None):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("LINEAGE_", "DJANGO_"))}
    store = {"LINEAGE_DATA_DIR": str(data_dir), "LINEAGE_DATABASE_URL": database_of(data_dir, env)}
    return {**inherited, **store, **(env or {})}


def run_cli(*args, data_dir, env=None, program=CLI, input=""):
    """Run a command to its end, and return the CompletedProcess with its output as text."""
    return subprocess.run(
        [*program, *map(str, args)],
        env=environment(data_dir, env),
        cwd=ROOT,
        input=input,
        capture_output=True,
        text=True,
        timeout=3 * PATIENCE_SECONDS,
    )


class Process:
    """A command that runs until it is stopped."""

    def __init__(self, *args, data_dir, env=None, program=CLI):
        self.data_dir = Path(data_dir)
        self.env = env
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self.process = subprocess.Popen(
            [*program, *map(str, args)],
            env=environment(data_dir, env),
            cwd=ROOT,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=subprocess.STDOUT,
        )

    @property
    def output(self):
        """All that it has printed so far, on either stream."""
        descriptor = self._log.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def wait_for_output(self, pattern):
        def printed():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.output)
            assert match or not ended, f"The command ended with status {self.process.returncode}:\n{self.output}"
            return match

        return wait_until(printed, f"the command prints {pattern!r}")

    def cli(self, *args, **options):
        """Run another command on the same store."""
        return run_cli(*args, data_dir=self.data_dir, env=self.env, **options)

    def stop(self, stop_signal=signal.SIGINT):
        """Return the exit status."""
        self.process.send_signal(stop_signal)
        try:
            return self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()


class Server(Process):
    """`lineage-viewer serve`, or another command that serves, ready for requests. `url` has no final slash."""

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        try:
            self.url = self.wait_for_output(r"Lineage Viewer is at (http://\S+)/\n")[1]
            self.get("/healthz").raise_for_status()
        except BaseException:
            self.process.kill()
            raise

    def request(self, method, path, **options):
        return requests.request(method, self.url + path, timeout=PATIENCE_SECONDS, allow_redirects=False, **options)

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, **options):
        return self.request("POST", path, **options)

    def post_events(self, events):
        """Store events that must all be accepted, and return the batch's summary."""
        reply = self.post("/api/v1/lineage/batch", json=list(events))
        assert reply.status_code == 200, reply.text
        assert not reply.json()["failed_events"], reply.text
        return reply.json()["summary"]
