"""Let PostgreSQL plan a repeated read once for each session. Planning is most of what a few index seeks cost.

The driver would do it only with server-side binding, which fails behind a pooler and never renews a plan.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

from django.db import connection

# It ends a statement whose text does not change with its parameters.
REPEATED = " /* repeated */"

MOST_STATEMENTS = 150  # in one session
# A plan for small tables scans them, and statistics can lag a minute behind an import.
EVENTS_PER_PLAN = 10_000

_PREFIX = "lineage_"
# Each transaction asks, since behind a pooler it may be in another session than the last.
_STATE = (
    "SELECT (SELECT MAX(id) FROM graphapp_event), "
    f"ARRAY(SELECT name FROM pg_prepared_statements WHERE starts_with(name, '{_PREFIX}') ORDER BY prepare_time)"
)


@contextmanager
def preparing() -> Iterator[None]:
    """Prepare the REPEATED statements within. It must lie inside one transaction, and inside any rewriting."""
    with connection.execute_wrapper(_Session().execute):
        yield


class _Session:
    def __init__(self) -> None:
        self._prefix = ""
        self._names: dict[str, None] = {}  # oldest first

    def execute(self, execute: Callable[..., Any], statement: str, params: Any, many: bool, context: Any) -> Any:
        if not statement.endswith(REPEATED):
            return execute(statement, params, many, context)
        run = partial(_run, execute, context)
        if not self._prefix:
            self._begin(run, context["cursor"])
        count = len(params)
        if (name := self._prefix + _digest(statement)) not in self._names:
            self._deallocate(run, list(self._names)[::-1][MOST_STATEMENTS - 1 :])
            numbered = statement.removesuffix(REPEATED) % tuple(f"${number + 1}" for number in range(count))
            run(f"PREPARE {name} AS {numbered}")
            self._names[name] = None
        marks = f"({','.join(['%s'] * count)})" if count else ""
        return execute(f"EXECUTE {name}{marks}", params, many, context)

    def _begin(self, run: Callable[[str], None], cursor: Any) -> None:
        run(_STATE)
        last_event, names = cursor.fetchone()
        self._prefix, self._names = f"{_PREFIX}{(last_event or 0) // EVENTS_PER_PLAN}_", dict.fromkeys(names)
        self._deallocate(run, [name for name in names if not name.startswith(self._prefix)])

    def _deallocate(self, run: Callable[[str], None], names: list[str]) -> None:
        if names:
            run("; ".join(f"DEALLOCATE {name}" for name in names))
        for name in names:
            del self._names[name]


def _run(execute: Callable[..., Any], context: Any, statement: str) -> None:
    execute(statement, None, False, context)


@lru_cache(maxsize=1024)
def _digest(statement: str) -> str:
    return hashlib.sha256(statement.encode()).hexdigest()[:32]
