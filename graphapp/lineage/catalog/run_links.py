"""What a run's own facets tell: where its log is, and which try of an Airflow task it was."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from graphapp.events.event import Facets
from graphapp.lineage.catalog.facets import run_facets
from graphapp.store.facts import RunFact
from graphapp.store.history import History
from graphapp.store.runs.siblings import with_same_parent

_KNOWN_LINKS = {
    ("airflow", "taskInstance", "log_url"): "Airflow log",
    ("spark_applicationDetails", "uiWebUrl"): "Spark UI",
    ("spark_applicationDetails", "proxyUrl"): "Spark UI through the proxy",
    ("spark_applicationDetails", "historyUrl"): "Spark history",
}
_LINK_FIELD = re.compile(r"(?!_).*(url|href|link)", re.IGNORECASE)
_WEB_URL = re.compile(r"https?://[^\s/\\\x00-\x1f][^\s\x00-\x1f]{0,4000}", re.IGNORECASE)
_MAP_INDEX_IN_URL = re.compile(r"(?:[?&]map_index=|/tasks/[^/?]+/mapped/)(-?\d{1,9})")
_MOST_LINKS = 8
# Airflow maps a task over at most 1,024 items by default. A first try that completed is rarely followed by another.
_MOST_SIBLINGS = 2048
_SIBLINGS_OF_A_SUCCESS = 50


class RunLink(NamedTuple):
    label: str
    url: str
    run: RunFact  # whose facet gave it


class TaskTry(NamedTuple):
    number: int
    map_index: int | None


def is_web_url(value: object) -> bool:
    return isinstance(value, str) and _WEB_URL.fullmatch(value) is not None


def links_of(history: History, runs: Sequence[RunFact]) -> list[RunLink]:
    """Takes a run and then its ancestors: a query's log is its task's, and an action's UI its application's."""
    facets = run_facets(history, (run.row for run in runs))
    links: dict[str, RunLink] = {}
    for run in runs:
        for label, url in _addresses(facets[run.row].run):
            if is_web_url(url):
                links.setdefault(label, RunLink(label, url, run))
    return list(links.values())[:_MOST_LINKS]


def _addresses(facets: Facets) -> Iterator[tuple[str, Any]]:
    for path, label in _KNOWN_LINKS.items():
        yield label, _dig(facets, path)
    for name, facet in sorted(facets.items()):
        for field in sorted(facet) if isinstance(facet, dict) else ():
            if _LINK_FIELD.fullmatch(field) and field != "schemaURL" and (name, field) not in _KNOWN_LINKS:
                yield f"{name}: {field}", facet[field]


def _dig(value: Any, path: Sequence[str]) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def task_tries(history: History, runs: Sequence[RunFact]) -> dict[int, TaskTry]:
    """By run row. Runs that are not of an Airflow task are left out."""
    tries = {}
    for row, facets in run_facets(history, (run.row for run in runs)).items():
        number, index, log = (
            _dig(facets.run, ("airflow", "taskInstance", field)) for field in ("try_number", "map_index", "log_url")
        )
        if not isinstance(index, int):
            in_url = _MAP_INDEX_IN_URL.search(log) if isinstance(log, str) else None
            index = int(in_url[1]) if in_url else -1
        if isinstance(number, int):
            tries[row] = TaskTry(number, index if index >= 0 else None)
    return tries


def tries_of(history: History, run: RunFact) -> list[tuple[TaskTry, RunFact]]:
    """Every try of the run's task in its DAG run, in order. The copies of a mapped task are not tries of each other."""
    own = task_tries(history, [run]).get(run.row)
    if own is None:
        return []
    limit = _SIBLINGS_OF_A_SUCCESS if own.number == 1 and run.completed else _MOST_SIBLINGS
    siblings = with_same_parent(history, run, limit)
    found = task_tries(history, list(siblings.values()))
    tries = [(own, run), *((other, siblings[row]) for row, other in found.items() if other.map_index == own.map_index)]
    # A number that repeats belongs to mapped copies which did not give their index.
    if len({task_try.number for task_try, _ in tries}) < len(tries):
        return [(own, run)]
    return sorted(tries, key=lambda pair: pair[0].number)
