"""The wording that cards, exports and the command line share."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

from graphapp.render.picture import (
    CaptionedPicture,
    Card,
    Comparison,
    Line,
    Link,
    MapPicture,
    Picture,
    Row,
    Trace,
)
from graphapp.render.text_width import printable
from graphapp.util.text import plural

SEPARATOR = " · "
# Spelled out, since strftime follows the process's locale.
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
UNCERTAIN_REASONS = {
    "overtaken": "the input changed while the run was reading it",
    "landed": "the input's first version landed after the run started",
}


def joined(*parts: str | None) -> str:
    return SEPARATOR.join(filter(None, parts))


def rate_text(per_minute: float) -> str:
    count, unit = per_minute, "min"
    if per_minute >= 600:
        count, unit = per_minute / 60, "s"
    elif per_minute < 0.1:
        count, unit = per_minute * 60, "h"
    return f"{count:,.0f}/{unit}" if count >= 9.95 else f"{count:.2g}/{unit}"


def share_text(share: float | None) -> str:
    """Never rounded to none or all."""
    percent = 100 * (share or 0)
    return "<1%" if 0 < percent < 1 else ">99%" if 99 < percent < 100 else f"{percent:.0f}%"


def plate_lines(edge: Link) -> list[str]:
    if "bundle" in edge.marks:
        return [f"{edge.count:,}"]
    plate = edge.plate
    return [*filter(None, [*plate.lines, plate.badge.text if plate.badge else ""])] if plate else []


def rows_text(count: int) -> str:
    for unit, size in (("T", 10**12), ("B", 10**9), ("M", 10**6)):
        if count >= size:
            return f"{count / size:.3g}{unit} rows" if count < 999 * size else f"{count / size:,.0f}{unit} rows"
    return f"{count // 1000}K rows" if count >= 100_000 else plural(count, "row")


def clock_text(time: str | None, zone: tzinfo, with_day: bool = True) -> str:
    if time is None:
        return ""
    moment = datetime.fromisoformat(time)
    try:
        moment = moment.astimezone(zone)
    except OverflowError:  # within a day of year 1 or 9999
        return time[:10]
    return f"{moment.day} {_MONTHS[moment.month - 1]} {moment:%H:%M}" if with_day else f"{moment:%H:%M}"


def logical_text(time: str | None, brief: bool = False) -> str:
    """A logical date names a period of data, so it stays in UTC whatever the reader's zone."""
    if time is None:
        return ""
    day = f"for {int(time[8:10])} {_MONTHS[int(time[5:7]) - 1]}"
    if brief:
        return day
    return f"{day} {time[:4]}" + ("" if time[11:16] == "00:00" else f" {time[11:16]} UTC")


def partitions_text(partitions: Sequence[str]) -> str:
    if len(partitions) > 1:
        return f"{printable(partitions[0])} +{len(partitions) - 1:,}"
    return printable("".join(partitions))


def commit_text(row: Row) -> str:
    return joined(row.operation, row.commit_seq and f"commit {row.commit_seq}")


def loads_text(count: int, partitioned: bool, maybe_more: bool) -> str:
    if not count:
        return "and perhaps earlier loads"
    return f"and {'at least ' * maybe_more}{plural(count, 'earlier partition load' if partitioned else 'earlier load')}"


def _minute_text(time: str) -> str:
    return f"{time[:10]} {time[11:16]} UTC"


def row_text(row: Row) -> str:
    """A row on one line, for formats that lay text out by themselves."""
    time = row.time and _minute_text(row.time)
    state = row.state and row.state.lower()
    baseline = "baseline" if "baseline" in row.marks else None
    return joined(row.label, state, time, row.note if row.note != state else None, baseline)


def line_text(line: Line) -> str:
    return joined(line.text, line.note)


def badges_text(card: Card) -> str:
    sides = [mark for mark in card.marks if mark in ("added", "removed", "selected")]
    return joined(*dict.fromkeys([*sides, *(badge.text for badge in card.badges)]))


def card_lines(card: Card) -> list[str]:
    inside = [card.subtitle, *map(row_text, card.rows), *map(line_text, card.lines)]
    return [card.title, *filter(None, [*inside, badges_text(card), beyond_text(card)])]


def beyond_text(card: Card) -> str:
    sides = (("upstream", card.beyond_upstream), ("downstream", card.beyond_downstream))
    return joined(*(f"+{count:,} {side}" for side, count in sides if count))


def full_name(card: Card) -> str:
    return printable(joined(card.name, card.namespace))


def is_broken_line(edge: Link) -> bool:
    return any(
        mark not in ("back", "added", "failing", "unanswered", "paused", "bundle", "shared") for mark in edge.marks
    )


def summary(picture: Picture) -> str:
    """What the picture holds and what it leaves out, so that no export looks more complete than it is."""
    if isinstance(picture, MapPicture):
        since = picture.comparison
        compared = f"since {_minute_text(since.time or '')}: {since.note}" if since else None
        return joined(picture.caption, "truncated by the node cap" if picture.truncated else None, compared)
    if isinstance(picture, CaptionedPicture):
        return picture.caption
    counts = picture.counts
    hidden = counts.hidden_jobs + counts.hidden_by_namespace + counts.hidden_by_pattern
    work = plural(counts.runs, "run") if picture.view == "version" else plural(counts.jobs, "job")
    return joined(
        f"{plural(counts.datasets, 'dataset')}, {work}",
        picture.moment,
        plural(counts.services, "service") if counts.services else None,
        plural(counts.exposures, "exposure") if counts.exposures else None,
        f"{hidden:,} hidden" if hidden else None,
        f"{counts.folded:,} folded" if counts.folded else None,
        f"{counts.beyond:,} more beyond" if counts.beyond else None,
        "truncated by the node cap" if picture.truncated else None,
        "more is hidden from this reader" if picture.hidden else None,
        _comparison_text(picture.comparison) if picture.comparison else None,
        _trace_text(picture.trace) if picture.trace else None,
    )


def _trace_text(trace: Trace) -> str:
    return printable(trace.note.removesuffix(".") or f"{plural(trace.columns, 'column')} on the path of {trace.field}")


def _comparison_text(comparison: Comparison) -> str:
    if comparison.baseline is None:
        return printable(comparison.note)
    since = _minute_text(comparison.time) if comparison.time else "the baseline"
    return joined(f"{plural(len(comparison.changes), 'change')} from {since}", comparison.note.removesuffix("."))
