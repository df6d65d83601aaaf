"""Spans, summed by their origin: all of them, the calls among them, and those that name a dataset."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from graphapp.events.otlp.span import Kind
from graphapp.models.db import sql
from graphapp.models.spans import PERIOD_BITS
from graphapp.store.entities.span_reader import Origin, SpanReader
from graphapp.store.entities.windows import WINDOW, Figures, Windows
from graphapp.util.deadline_check import check_deadline

EARLIEST_CHILD = 5 * WINDOW  # before its parent, as clocks differ
LATEST_CHILD = 60 * WINDOW

_PROBES_PER_QUERY = 2000


class SpanGroup(NamedTuple):
    origin: Origin
    seen: tuple[int, int]  # from the first span's start to the last's
    figures: Figures


def _sums(duration: str, failed: str) -> str:
    # In two halves, because SQLite fails a sum that passes 64 bits, and a few absurd durations would reach that.
    return (
        f"MIN(c.started_at), MAX(c.started_at), COUNT(*), COUNT(CASE WHEN {failed} THEN 1 END), "
        f"SUM({duration} >> 32), SUM({duration} & {2**32 - 1}), MAX({duration})"
    )


def _group(row: Sequence[Any]) -> SpanGroup:
    """`row` starts with an Origin and ends with _sums."""
    check_deadline()
    first, last, count, errors, high, low, longest = row[-7:]
    figures = Figures(count, errors, count, (int(high) << 32) + int(low), longest)
    return SpanGroup(Origin(*row[:3]), (first, last), figures)


def origins_seen(reader: SpanReader, windows: Windows) -> Iterator[tuple[Origin, tuple[int, int]]]:
    """What declarations can see in each window, or with merged windows from when to when."""
    spans = f"FROM graphapp_span c WHERE {windows.holds('c.started_at')} AND {reader.readable('c')}"
    window = f"c.started_at / {WINDOW}"

    def select(grouping: str, origin: str) -> str:
        if windows.width == WINDOW:
            return f"SELECT DISTINCT {origin}, {window} {spans}"  # SQLite would sort every span to group them
        return f"SELECT {origin}, MIN({window}), MAX({window}) {spans} GROUP BY {grouping}"

    # The shape only served to find the spans' own values.
    for row in {(row[0], *row[2:]): row for row in reader.grouped(select, "c")}.values():
        check_deadline()
        yield Origin(*row[:3]), (row[3] * WINDOW, row[-1] * WINDOW)


def calls(reader: SpanReader, windows: Windows) -> Iterator[tuple[SpanGroup, Origin | None]]:
    """Calling spans, and the origin of their children. The figures are the children's, or without any their own."""
    earliest, latest = f"c.started_at - {EARLIEST_CHILD}", f"c.started_at + {LATEST_CHILD}"
    # The `+ 0` keeps the planner from searching by time.
    is_child = (
        f"s.period IN (({earliest}) >> {PERIOD_BITS}, ({latest}) >> {PERIOD_BITS}) AND s.caller_key = c.span_key "
        f"AND s.started_at + 0 BETWEEN {earliest} AND {latest} AND {reader.readable('s')}"
    )
    children = f"graphapp_span s ON {is_child}"
    if sql.is_postgres():
        # OFFSET 0 keeps it to a seek for each span, where a hash join would read the spans of all time.
        children = f"LATERAL (SELECT * FROM graphapp_span s WHERE {is_child} OFFSET 0) s ON TRUE"
    sums = _sums("COALESCE(s.duration_ns, c.duration_ns)", "COALESCE(s.failed, c.failed)")

    def select(grouping: str, caller: str, child: str) -> str:
        return (
            f"SELECT {caller}, {child}, {windows.number_of('c.started_at')}, {sums} "
            f"FROM graphapp_span c LEFT JOIN {children} WHERE {windows.holds('c.started_at')} "
            f"AND c.kind IN ({Kind.CLIENT:d}, {Kind.PRODUCER:d}) AND {reader.readable('c')} "
            f"AND (c.kind = {Kind.CLIENT:d} OR s.resource_id IS NOT NULL) GROUP BY 7, {grouping}"
        )

    for row in reader.grouped(select, "cs", services_only=True):
        yield _group(row), None if row[3] is None else Origin(*row[3:6])


def spans_of_shapes(
    reader: SpanReader, probes: Sequence[tuple[int, tuple[int, int]]], by_window: bool
) -> Iterator[tuple[int, SpanGroup]]:
    """For shapes that name data, the spans of each that start in its range. With the index of that probe."""
    bucket = f"c.started_at / {WINDOW}" if by_window else "0"
    matches = "c.names_data AND c.shape_id = p.column2 AND c.started_at BETWEEN p.column3 AND p.column4"
    spans = f"graphapp_span c WHERE {matches}"
    if sql.is_postgres():
        spans = f"LATERAL (SELECT * FROM {spans} OFFSET 0) c"
    for chunk in sql.chunks(enumerate(probes), _PROBES_PER_QUERY):
        values = ",".join(f"({index:d},{shape:d},{start:d},{end:d})" for index, (shape, (start, end)) in chunk)

        def select(grouping: str, origin: str, values: str = values) -> str:
            return (
                f"SELECT {origin}, p.column1, {bucket}, {_sums('c.duration_ns', 'c.failed')} "
                f"FROM (VALUES {values}) p CROSS JOIN {spans} GROUP BY 4, 5, {grouping}"
            )

        for row in reader.grouped(select, "c", services_only=True):
            yield row[3], _group(row)
