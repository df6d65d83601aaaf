"""A PostgreSQL server of the tests' own."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from functools import cached_property
from pathlib import Path

import psycopg

from tests.support.programs import PATIENCE_SECONDS, find_program, free_port, wait_until
from tests.support.stores import migrate


class Postgres:
    def __init__(self, durable=False, autovacuum=True):
        self._switches = [f"--fsync={durable}", f"--autovacuum={autovacuum}"]
        debian_folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self._programs = Path(find_program("initdb", also_in=debian_folders)).resolve().parent
        self._folder = tempfile.mkdtemp(prefix="lineage-postgres-")
        self._options = {"cwd": self._folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(self._folder, "nobody")
            self._options["user"] = "nobody"
        self.port = free_port()
        initdb = [self._programs / "initdb", "-D", "data", "-U", "lineage", "-A", "trust", "-E", "UTF8"]
        subprocess.run([*initdb, "--no-locale", "--no-sync"], check=True, **self._options)
        self.start()

    def start(self):
        settings = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", *self._switches]
        command = [self._programs / "postgres", "-D", "data", "-N", "300", *settings]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._options)
        wait_until(self._answers, "PostgreSQL answers")

    def stop(self, how=signal.SIGINT):
        """SIGINT is its fast shutdown, which drops open connections. After SIGQUIT it recovers as from a crash."""
        self._process.send_signal(how)
        self._process.wait(PATIENCE_SECONDS)

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)

    def url(self, database="postgres"):
        return f"postgresql://lineage@127.0.0.1:{self.port}/{database}"

    def create_database(self, template="template1"):
        """Return the URL of a new, empty database."""
        name = f"store_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def create_store(self):
        """Return the URL of a new database that has the tables already."""
        return self.create_database(self._migrated)

    def drop_database(self, url):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    @cached_property
    def _migrated(self):
        url = self.create_database()
        migrate(url)
        return url.rpartition("/")[2]

    def _answers(self):
        assert self._process.poll() is None, "PostgreSQL ended as it started"
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True
