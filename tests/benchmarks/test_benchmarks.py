"""The benchmarks still run. Nothing here is about speed."""

import re
import sys

import pytest
from django.urls import URLResolver, get_resolver, resolve

from benchmarks import questions, workload
from benchmarks.processes import finish
from benchmarks.table import Row, Target, percentile
from tests.support.server import Process

pytestmark = pytest.mark.not_on_postgres("the benchmarks choose their own databases")

TINY = "--days 1 --small 1 --large 1801 --posts 32 --scale 0.001 --repeats 1 --read-repeats 1"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("bench")


def table_of(home, *arguments):
    program = (sys.executable, "-m", "benchmarks")
    command = Process(*TINY.split(), *arguments, "--no-peer", "--home", home, data_dir=home, program=program)
    output = finish(command)
    assert "cores of" in output
    return re.findall(r"^\| (.+?) \| [-0-9n]", output, re.MULTILINE)


@pytest.mark.parametrize(
    ("arguments", "rows", "one_of_them"),
    [
        (["lineage"], 10, "50 datasets and jobs upstream, plain"),
        (["posts"], 2, "32 single events from 16 clients"),
        (["busy"], 5, "Of those posts, refused"),
        (["history"], 7, "`--help`"),
        # A diff needs two days.
        (["growth", "--small", "1801", "--large", "3601"], 129, "Command: diff, 5,400 events"),
        (["readers", "--only", "timeline"], 7, "Timeline of a week"),
        (["pruning", "--prune-from", "2"], 2, "Prune one day of 2"),
        (["shapes", "--only", "columns"], 3, "A table with 4 columns: ingest"),
    ],
)
def test_each_part_runs_alone(home, arguments, rows, one_of_them):
    table = table_of(home, *arguments)
    assert (len(table), one_of_them in table) == (rows, True), table


def test_ingest_runs_on_both_databases(home, postgres):
    table = table_of(home, "ingest", "recorded")
    assert "Batch route, two clients, PostgreSQL, 1,800 events" in table
    assert table.count("Disk an event, PostgreSQL") == 2


# They only take writes, or their cost follows no store: logins, an admin's settings, and what people have added.
NOT_SWEPT = re.compile(
    r"admin/|login|logout|password|upload|^edit$|^metrics$|^v1/traces|^aliases/|^services/panel$|/(docs|schema|batch)$"
    r"|/(check|verdicts|dismissals|notes|erasures|reveal|preview|start|complete|fail|abort)$"
    r"|/(aliases|declared|sources|tags)/<"
)


def routes(patterns, prefix=""):
    for one in patterns:
        route = prefix + str(one.pattern)
        yield from routes(one.url_patterns, route) if isinstance(one, URLResolver) else [route]


def test_the_sweep_asks_every_route_and_page():
    ids = questions.Ids(*"abcde")
    asked = {resolve(path).route for path, _ in questions.questions_about(range(9), ids).values()}
    plain = (route for route in routes(get_resolver().url_patterns) if "slashed:" not in route)
    left_out = {
        route for route in plain if route.removesuffix("/") not in asked and not NOT_SWEPT.search(route.rstrip("/"))
    }
    assert not left_out


def test_a_short_history_is_the_end_of_a_long_one():
    short = list(workload.generate_events(range(1, 2)))
    assert list(workload.generate_events(range(2)))[-len(short) :] == short


def test_a_row_says_whether_its_target_holds():
    faster = Row("read", 20, "ms", 300, "peer", Target("≥", 10), inverted=True)
    assert faster.cells() == ["read", "20 ms", "300 (peer)", "15×", "≥ 10×", "yes"]
    assert Row("memory", 260, "MB", target=Target("<", 250)).cells()[-2:] == ["< 250 MB", "**no**"]
    assert percentile(range(1, 201), 99) == 198


def test_a_small_estates_faults_are_found(tmp_path):
    program = (sys.executable, "-m", "benchmarks.incidents")
    output = finish(Process("--datasets", "60", "--days", "40", "--faults", "11", data_dir=tmp_path, program=program))
    assert "| 101 | Incidents | 100.0% | 100.0% | 0 |" in output
