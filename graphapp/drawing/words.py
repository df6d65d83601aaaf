"""The wording that cards, exports and the command line share."""

from datetime import datetime, tzinfo

from graphapp.drawing.picture import Card, Link, Picture, Row
from graphapp.drawing.text import plural, printable

SEPARATOR = " · "
# Spelled out, since strftime follows the process's locale.
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
UNCERTAIN_REASONS = {
    "overtaken": "the input changed while the run was reading it",
    "landed": "the input's first version landed after the run started",
}


def joined(*parts: str | None) -> str:
    return SEPARATOR.join(filter(None, parts))


def duration_text(seconds: float) -> str:
    if seconds < 1:
        return "<1 s"
    for unit, length, limit in (("s", 1, 100), ("min", 60, 100), ("h", 3600, 48)):
        if round(seconds / length) < limit:
            return f"{round(seconds / length)} {unit}"
    return f"{round(seconds / 86400)} d"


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


def row_text(row: Row) -> str:
    """A row on one line, for formats that lay text out by themselves."""
    time = row.time and f"{row.time[:10]} {row.time[11:16]} UTC"
    state = row.state and row.state.lower()
    return joined(row.label, state, time, row.note if row.note != state else None)


def card_lines(card: Card) -> list[str]:
    return [card.title, *filter(None, [card.subtitle, *map(row_text, card.rows), beyond_text(card)])]


def beyond_text(card: Card) -> str:
    sides = (("upstream", card.beyond_upstream), ("downstream", card.beyond_downstream))
    return joined(*(f"+{count:,} {side}" for side, count in sides if count))


def full_name(card: Card) -> str:
    return printable(joined(card.name, card.namespace))


def is_broken_line(edge: Link) -> bool:
    return any(mark != "back" for mark in edge.marks)


def summary(picture: Picture) -> str:
    """What the picture holds and what it leaves out, so that no export looks more complete than it is."""
    counts = picture.counts
    hidden = counts.hidden_jobs + counts.hidden_by_namespace + counts.hidden_by_pattern
    work = plural(counts.runs, "run") if picture.view == "version" else plural(counts.jobs, "job")
    return joined(
        f"{plural(counts.datasets, 'dataset')}, {work}",
        f"{hidden:,} hidden" if hidden else None,
        f"{counts.folded:,} folded" if counts.folded else None,
        f"{counts.beyond:,} more beyond" if counts.beyond else None,
        "truncated by the node cap" if picture.truncated else None,
    )
