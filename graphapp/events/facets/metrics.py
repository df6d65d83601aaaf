"""The facets that measure a dataset: its statistics, and its data quality metrics."""

from typing import NamedTuple

import msgspec
from msgspec import Struct

from graphapp.events.facets.reading import INT64, reads
from graphapp.util.text import storable


class Statistics(NamedTuple):
    rows: int | None = None
    size: int | None = None


class Metrics(Struct, omit_defaults=True):
    rows: int | None = None
    size: int | None = None
    nulls: dict[str, int] = {}  # by column


decode_metrics = msgspec.json.Decoder(Metrics).decode


def _count(number: float | None) -> int | None:
    """Drivers report -1 when they do not know."""
    return int(number) if number is not None and 0 <= number < 2**63 else None


class _Statistics(Struct, rename="camel"):
    row_count: int | None = None
    size: object = None


@reads(_Statistics, repeats=False)
def statistics(facet: _Statistics, namespace: str) -> Statistics | None:
    if facet.row_count is not None and facet.row_count not in INT64:
        raise ValueError("rowCount does not fit 64 bits")
    rows, size = _count(facet.row_count), _count(facet.size) if isinstance(facet.size, int) else None
    return None if rows is None and size is None else Statistics(rows, size)


class _ColumnMetrics(Struct, rename="camel"):
    null_count: float | None = None


class _QualityMetrics(Struct, rename="camel"):
    row_count: float | None = None
    bytes: float | None = None
    column_metrics: dict[str, _ColumnMetrics | None] | None = None


@reads(_QualityMetrics, repeats=False)
def quality_metrics(facet: _QualityMetrics, namespace: str) -> bytes | None:
    """As it is stored."""
    nulls = {
        storable(column): count
        for column, metrics in sorted((facet.column_metrics or {}).items())
        if metrics and (count := _count(metrics.null_count)) is not None
    }
    found = Metrics(_count(facet.row_count), _count(facet.bytes), nulls)
    return None if found == Metrics() else msgspec.json.encode(found)
