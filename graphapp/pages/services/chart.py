"""An edge's figures by minute, as SVG paths in a box one unit wide for each minute and 100 high."""

from collections.abc import Callable
from typing import NamedTuple

from graphapp.entities.rows import WINDOW, Relationship
from graphapp.render.services.traffic import Minutes, Series
from graphapp.render.services.unanswered_calls import expects_answers
from graphapp.util.durations import duration_text

Measure = Callable[[Relationship], float]


class Layer(NamedTuple):
    look: str
    name: str
    path: str


class Chart(NamedTuple):
    title: str
    top: str  # the value at its upper edge
    layers: list[Layer]  # from the back


def charts_of(series: Series) -> list[Chart]:
    are_runs = series.key.provenance != "trace"

    def unmatched(row: Relationship) -> int:
        return (row.unmatched_count or 0) * (are_runs or expects_answers(row))

    def answered(row: Relationship) -> int:
        return _requests(row) - (0 if are_runs else unmatched(row))

    def sent(row: Relationship) -> int:
        return unmatched(row) and answered(row) + unmatched(row)

    counts: list[tuple[str, str, Measure]] = [
        ("unanswered", "never ended" if are_runs else "unanswered", sent),
        ("requests", "runs" if are_runs else "requests", answered),
        ("errors", "errors", lambda row: row.error_count or 0),
    ]
    durations: list[tuple[str, str, Measure]] = [
        ("longest", "longest", lambda row: row.duration_max or 0),
        ("requests", "mean", lambda row: (row.duration_sum or 0) / (row.duration_count or 1)),
    ]
    charts = [
        _chart(
            series, f"{'Runs' if are_runs else 'Requests'} a minute", counts[not any(map(unmatched, series.rows)) :]
        ),
        _chart(series, "Duration", durations, duration_text),
    ]
    return [chart for chart in charts if chart]


def cursor_of(whole: Minutes, shown: Minutes) -> int | None:
    return None if shown == whole else (shown.start - whole.start) // WINDOW


def _bar(minute: int, share: float) -> str:
    return f"M{minute}.1 100v-{100 * share:.1f}h.8V100z" if share else ""


def _requests(row: Relationship) -> int:
    return row.request_count or 0


def _chart(
    series: Series,
    title: str,
    measures: list[tuple[str, str, Measure]],
    words: Callable[[float], str] = "{:,.0f}".format,
) -> Chart | None:
    top = max(measure(row) for _, _, measure in measures for row in series.rows)
    if not top:
        return None
    places = [((row.window_start - series.whole.start) // WINDOW, row) for row in series.rows]
    layers = [
        Layer(look, name, "".join(_bar(x, measure(row) / top) for x, row in places)) for look, name, measure in measures
    ]
    return Chart(title, words(top), layers)
