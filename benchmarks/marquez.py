"""Single posts and lineage against Marquez's own server. Both sides are on PostgreSQL, and get the same requests."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import msgspec

from benchmarks import workload
from benchmarks.bench import Bench, events_in
from benchmarks.client import EVENTS_ROUTE, Client, ColdClient, Reply
from benchmarks.posts import CLIENTS, post_all
from benchmarks.processes import running, wait_until_idle
from benchmarks.stores import analyze
from benchmarks.table import Row, Target, note
from tests.support.programs import find_program, free_port, wait_until
from tests.support.server import Process

_DAYS = range(2)
_WARMING_POSTS = 600  # its code is compiled as it runs
_TEN_TIMES = Target("≥", 10)


@contextmanager
def _serving(home: Path, database_url: str) -> Iterator[str]:
    database, port = urlsplit(database_url), free_port()
    settings = {
        "server": {
            "applicationConnectors": [{"type": "http", "port": port, "bindHost": "127.0.0.1"}],
            "adminConnectors": [{"type": "http", "port": free_port(), "bindHost": "127.0.0.1"}],
            "requestLog": {"appenders": []},
        },
        "db": {
            "driverClass": "org.postgresql.Driver",
            "url": f"jdbc:postgresql://{database.hostname}:{database.port}{database.path}",
            "user": database.username,
            "password": "unused",
        },
        "migrateOnStartup": True,
        "graphql": {"enabled": False},
        "search": {"enabled": False, "host": "127.0.0.1"},
        "logging": {"level": "WARN"},
    }
    (file := home / "settings.yml").write_bytes(msgspec.json.encode(settings))
    program = [find_program("java"), "-cp", home / "lib" / "*", "marquez.MarquezApp"]
    url = f"http://127.0.0.1:{port}"

    def answers() -> bool:
        assert server.process.poll() is None, server.output
        with suppress(OSError):
            return Client(url).request("GET", "/api/v1/namespaces").status == 200
        return False

    with running(Process("server", file, data_dir=home, program=program)) as server:
        wait_until(answers, "Marquez answers")
        wait_until_idle(server.process.pid)
        yield url


def _nodes(reply: Reply) -> int:
    return len(msgspec.json.decode(reply.body)["graph"])


def measure(bench: Bench) -> Iterator[Row]:
    home = bench.home / "marquez"
    if not (bench.options.peer and (home / "lib").exists()):
        note("Marquez is left out. `make bench` installs it where there are Java and Maven")
        return
    bodies, their_database = bench.file(_DAYS).read_bytes().splitlines(), bench.postgres.create_database()
    with bench.empty_store("postgres") as store, store.serving() as server, _serving(home, their_database) as theirs:
        rates = []
        for url in (server.url, theirs):
            post_all(url, bodies[:_WARMING_POSTS])
            rates.append(post_all(url, bodies[_WARMING_POSTS:])[0])
        work = f"{events_in(_DAYS) - _WARMING_POSTS:,} single events from {CLIENTS} clients"
        yield Row(work, rates[0], "posts/s", rates[1], "Marquez", _TEN_TIMES)
        analyze(store.url)
        analyze(their_database)
        sides = (ColdClient(server, bodies[0]).ask, Client(theirs).get)
        for depth in (1, 2, 4):
            tables = [workload.table_name(5, number) for number in range(4 * len(bench.read_repeats))]
            replies: tuple[list[Reply], list[Reply]] = [], []
            for table, (ask, given) in product(tables, zip(sides, replies, strict=True)):
                given.append(ask(EVENTS_ROUTE, {"nodeId": workload.node_id(table), "depth": depth}))
            ours, peers = (given[len(tables) // 4 :] for given in replies)  # the first ones load the code
            sizes = [round(median(map(_nodes, given))) for given in (ours, peers)]
            times = [median(reply.milliseconds for reply in given) for given in (ours, peers)]
            work, against = f"Lineage of depth {depth}, {sizes[0]} nodes", f"Marquez, {sizes[1]} nodes"
            yield Row(work, times[0], "ms", times[1], against, _TEN_TIMES, inverted=True)
