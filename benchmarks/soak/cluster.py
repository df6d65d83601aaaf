"""Two servers and two workers on PostgreSQL, Redis and Kafka, and the ways in which they can be disturbed."""

import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import psutil

from benchmarks.processes import MEGABYTE, finish, resident_bytes
from tests.support.kafka import Kafka
from tests.support.postgres import Postgres
from tests.support.programs import free_port
from tests.support.redis import Redis
from tests.support.server import Process, Server

NEVER_KILLED = ("first server", "first worker")  # so that their memory can be watched
_OUTAGE_SECONDS = 5


class Cluster(ExitStack):
    def __init__(self, folder: Path, keep_seconds: int) -> None:
        super().__init__()
        self.folder = folder
        self.postgres = self.enter_context(closing(Postgres(durable=True)))
        self.redis = Redis()
        self.callback(self.redis.stop)
        self.kafka = Kafka(folder)
        self.callback(self.kafka.stop)
        self.topic, self.url = self.kafka.new_topic(), self.postgres.create_database()
        self._env = {
            "LINEAGE_DATABASE_URL": self.url,
            "LINEAGE_BROKER_URL": self.redis.url,
            "LINEAGE_KAFKA_SERVERS": self.kafka.servers,
            "LINEAGE_KAFKA_TOPICS": self.topic,
            "LINEAGE_KAFKA_OPTION_SESSION_TIMEOUT_MS": "10000",
            "LINEAGE_KEEP_EVENTS": f"{keep_seconds}s",
            "LINEAGE_PRUNE_EVERY": f"{keep_seconds // 5}s",
        }
        self._ports = {"first server": free_port(), "second server": free_port()}
        self.server_urls = [f"http://127.0.0.1:{port}" for port in self._ports.values()]
        self.processes: dict[str, Process] = {}
        self.earlier_output = ""
        self.callback(self.stop_processes)
        for name in (*self._ports, "first worker", "second worker"):
            self._start(name)

    def _start(self, name: str) -> None:
        folder = self.folder / name
        if name in self._ports:
            self.processes[name] = Server("serve", "--port", self._ports[name], data_dir=folder, env=self._env)
        else:
            self.processes[name] = Process("worker", data_dir=folder, env=self._env)

    def command(self, *arguments: object) -> None:
        finish(Process(*arguments, data_dir=self.folder / "command", env=self._env))

    def stop_processes(self) -> None:
        while self.processes:
            _, process = self.processes.popitem()
            process.stop(signal.SIGTERM)
            self.earlier_output += process.output

    def megabytes(self, name: str) -> float:
        process = psutil.Process(self.processes[name].process.pid)
        return resident_bytes([process, *process.children(recursive=True)]) / MEGABYTE

    def disturbances(self) -> dict[str, Callable[[], None]]:
        return {
            "kill a server": partial(self._kill, "second server"),
            "kill a worker": partial(self._kill, "second worker"),
            "crash PostgreSQL": partial(_restart, partial(self.postgres.stop, signal.SIGQUIT), self.postgres.start),
            "restart Redis": partial(_restart, self.redis.stop, self.redis.start),
            "restart Kafka": partial(_restart, self.kafka.stop, self.kafka.start),
        }

    def _kill(self, name: str) -> None:
        process = self.processes[name]
        children = psutil.Process(process.process.pid).children(recursive=True)
        process.stop(signal.SIGKILL)
        for child in psutil.wait_procs(children, timeout=0)[1]:
            child.kill()
        self.earlier_output += process.output
        time.sleep(_OUTAGE_SECONDS)
        self._start(name)


def _restart(stop: Callable[[], None], start: Callable[[], None]) -> None:
    stop()
    time.sleep(_OUTAGE_SECONDS)
    start()
