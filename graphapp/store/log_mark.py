"""Mark the end of the log, and tell later whether a rebuild or a restore has renumbered it."""

from typing import NamedTuple

from graphapp.store.security.unfiltered import fetch_keys

_STAMP = (
    "SELECT e.id, e.digest, (SELECT b.received_at FROM graphapp_block b WHERE b.id = e.block_id) FROM graphapp_event e"
)


class LogMark(NamedTuple):
    """An event's row, with what tells it from the event that has that row in another store."""

    row: int = 0
    digest: bytes = b""
    received_at: int = 0


def _mark(select: str) -> LogMark:
    return next((LogMark(row, bytes(digest), time or 0) for row, digest, time in fetch_keys(select)), LogMark())


def end_of_log() -> LogMark:
    return _mark(f"{_STAMP} ORDER BY e.id DESC LIMIT 1")


def is_in_log(mark: LogMark) -> bool:
    return not mark.row or _mark(f"{_STAMP} WHERE e.id = {mark.row:d}") == mark
