"""Read past a limited reader's veil, where it would give a wrong answer or a slow one."""

from collections.abc import Sequence
from typing import Any

from graphapp.access.veil import veil
from graphapp.models import sql


def fetch_keys(statement: str, parameters: Sequence[Any] | None = None) -> list[sql.Row]:
    """For a query whose rows are kept only if the caller may read the names behind their keys.

    The veil hides the events of a run that touches any hidden dataset, though the run itself may be seen. And SQLite
    would copy every span to join the veiled table to itself.
    """
    with veil(lifted=True):
        return sql.fetch(statement, parameters)
