"""The peer: Data.Rentgen, in an environment of its own, on the same PostgreSQL server as ours."""

import platform
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import msgspec
import psycopg

from benchmarks.bench import Bench, events_in
from benchmarks.client import Client
from benchmarks.processes import finish, running, wait_until_idle
from benchmarks.stores import analyze
from benchmarks.table import note
from benchmarks.workload import day_start
from tests.support.programs import free_port
from tests.support.server import Process


class Peer:
    """A database of the peer's, empty at first."""

    def __init__(self, bench: Bench) -> None:
        self._python = bench.home / "peer" / "bin" / "python"
        self._home = bench.home
        if not self._python.exists():
            raise SystemExit(f"The peer is not in {bench.home}. `make bench` installs it, and --no-peer does without.")
        self.url = bench.postgres.create_database()
        self._settings = {
            # It demands a password, which this server does not ask for.
            "DATABASE__URL": self.url.replace("postgresql:", "postgresql+asyncpg:").replace("@", ":unused@"),
            "AUTH__ACCESS_TOKEN__SECRET_KEY": secrets.token_hex(32),
            "AUTH__PERSONAL_TOKENS__ENABLED": "false",
            "SERVER__STATIC_FILES__ENABLED": "false",
        }
        if (version := finish(self._start("-V")).split()[-1]) != platform.python_version():
            raise SystemExit(
                f"The peer has Python {version} and we have {platform.python_version()}. Use `make bench`."
            )
        finish(self._start("-m", "data_rentgen.db.migrations", "upgrade", "head"))
        months = ("--start", day_start(bench.days.start).date(), "--end", day_start(bench.days.stop + 31).date())
        finish(self._start("-m", "data_rentgen.db.scripts.create_partitions", *months))

    def take_in(self, file: Path) -> float:
        """Returns the seconds that it took."""
        note(f"the peer takes in {file.name}")
        consumer = Path(__file__).with_name("peer_consumer.py")
        self.import_seconds = float(finish(self._start("-P", consumer, file)).split()[-1])
        analyze(self.url)
        with psycopg.connect(self.url) as connection:
            self.dataset_ids = dict(connection.execute("SELECT name, id FROM dataset"))
            ((self.runs,),) = connection.execute("SELECT COUNT(*) FROM run")
        return self.import_seconds

    def consume(self, servers: str, topic: str) -> Process:
        """Its own consumer, with its default settings, from the topic's start."""
        return self._start(
            *("-m", "data_rentgen.consumer"),
            KAFKA__BOOTSTRAP_SERVERS=f'["{servers}"]',
            CONSUMER__TOPICS_LIST=f'["{topic}"]',
            CONSUMER__AUTO_OFFSET_RESET="earliest",
            MONITORING__ENABLED="false",
        )

    def _start(self, *arguments: object, **more: str) -> Process:
        settings = {f"DATA_RENTGEN__{name}": value for name, value in (self._settings | more).items()}
        return Process(*arguments, data_dir=self._home, env=settings, program=[self._python])

    @contextmanager
    def serving(self) -> Iterator[Client]:
        port = free_port()
        url = f"http://127.0.0.1:{port}"
        with running(self._start("-m", "data_rentgen.server", "--host", "127.0.0.1", "--port", port)) as server:
            server.wait_for_output("Uvicorn running")
            form = Client(url, {"Content-Type": "application/x-www-form-urlencoded"})
            reply = form.demand("POST", "/v1/auth/token", b"username=benchmark&password=unused")
            wait_until_idle(server.process.pid)
            yield Client(url, {"Authorization": f"Bearer {msgspec.json.decode(reply.body)['access_token']}"})


@cache
def shared_peer(bench: Bench) -> Peer:
    """One that holds the workload."""
    peer = Peer(bench)
    peer.take_in(bench.file(bench.days))
    if 2 * peer.runs != events_in(bench.days):
        raise SystemExit(f"The peer made {peer.runs:,} runs of {events_in(bench.days):,} events.")
    return peer
