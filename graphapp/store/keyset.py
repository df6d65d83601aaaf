"""Paging by position, newest first. A page costs the same however deep it lies, and new rows do not shift it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Row = TypeVar("Row")


@dataclass(frozen=True)
class Cursor:
    """The rows just older than a position, or just newer. With no position, the newest."""

    position: str = ""
    newer: bool = False


@dataclass(frozen=True)
class Slice(Generic[Row]):
    """Rows newest first, and the positions to go on from in each direction that has more."""

    rows: list[Row]
    newer: str | None
    older: str | None


def cut(found: Sequence[tuple[str, Row]], cursor: Cursor, size: int) -> Slice[Row]:
    """Takes up to `size + 1` positions with their rows, those nearest to the cursor first."""
    shown = found[:size]
    ahead = shown[-1][0] if len(found) > size else None
    behind = shown[0][0] if shown and cursor.position else None
    rows = [row for _, row in shown]
    return Slice(rows[::-1], ahead, behind) if cursor.newer else Slice(rows, behind, ahead)
