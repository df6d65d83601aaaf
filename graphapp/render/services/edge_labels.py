"""What an edge says of the minutes that are shown."""

from typing import NamedTuple

from graphapp.entities.rows import WINDOW
from graphapp.render import geometry
from graphapp.render.cards.badges import make_tag
from graphapp.render.cards.links import UNCERTAIN_AT
from graphapp.render.layout import Rectangle
from graphapp.render.picture import Figures, Link, Plate, Tag, Tone
from graphapp.render.services.traffic import ASSERTED, Minutes, Series, figures_of
from graphapp.render.text_width import clip, printable
from graphapp.render.wording import joined, rate_text, share_text
from graphapp.util.durations import duration_text
from graphapp.util.text import plural

_MANY_ERRORS = 0.05
_BADGE_INSET = 5


class Trouble(NamedTuple):
    mark: str
    text: str
    detail: str
    tone: Tone


def plate_height(series: Series) -> int:
    return geometry.plate_height(3 if series.has_figures else 1)


def trouble_of(series: Series, shown: Minutes) -> Trouble | None:
    is_minute = len(shown.each) == 1
    if unanswered := sum(minute in shown.each for minute in series.unanswered_minutes):
        when = "this minute" if is_minute else plural(unanswered, "minute")
        detail = f"The callee stopped answering: in {when}, calls were made and most got no answer."
        return Trouble("unanswered", "✕ no answer" + f" for {unanswered:,} min" * (not is_minute), detail, "bad")
    gaps = [gap for gap in series.stoppages if gap.start < shown.end and gap.stop > shown.start]
    if not gaps:
        return None
    if gaps[-1].stop >= shown.end:
        quiet = plural((shown.end - gaps[-1].start) // WINDOW, "minute")
        return Trouble(
            "stopped", "◆ traffic stopped", f"Traffic stopped arriving: nothing was sent for {quiet}.", "warn"
        )
    quiet_minutes = sum(map(len, gaps))
    detail = f"Traffic stopped arriving for {plural(quiet_minutes, 'minute')}, and then came back."
    return Trouble("paused", f"◆ paused for {quiet_minutes:,} min", detail, "muted")


def make_link(series: Series, shown: Minutes, ends: tuple[int, int], path: str, place: Rectangle) -> Link:
    key, rows, trouble = series.key, series.during(shown), trouble_of(series, shown)
    figures = figures_of(rows, shown) if series.has_figures else None
    marks = {
        "uncertain": series.confidence <= UNCERTAIN_AT,
        "asserted": key.provenance in ASSERTED,
        "idle": not rows,
        "failing": bool(figures and (figures.error_share or 0) >= _MANY_ERRORS),
    }
    sureness = f"{series.confidence:.0%}" if series.confidence < 1 else ""
    lines = [joined(printable(key.relation), f"{key.provenance} {sureness}".strip())]
    if figures:
        lines += _figure_lines(series, figures) if rows else _idle_lines(series, shown)
    room = place.width - 2 * geometry.PLATE_PADDING
    return Link(
        id=key.id,
        origin=ends[0],
        destination=ends[1],
        path=path,
        relation=key.relation,
        provenance=key.provenance,
        confidence=series.confidence,
        figures=figures,
        marks=(*(mark for mark, holds in marks.items() if holds), *([trouble.mark] if trouble else ())),
        plate=Plate(
            x=place.x,
            y=place.y,
            width=place.width,
            height=place.height,
            lines=[clip(line, room, geometry.TEXT_SIZE) for line in lines],
            badge=_badge(trouble, place) if trouble else None,
        ),
    )


def _figure_lines(series: Series, figures: Figures) -> list[str]:
    timing = ""
    if figures.mean_duration is not None:
        timing = f"mean {duration_text(figures.mean_duration)} · max {duration_text(figures.max_duration)}"
    if series.key.provenance != "trace":
        if not figures.requests:
            return ["no run ended", f"{figures.unmatched:,} unfinished" if figures.unmatched else ""]
        return [f"{plural(figures.requests, 'run')} · {share_text(figures.error_share)} failed", timing]
    return [f"{rate_text(figures.per_minute)} · {share_text(figures.error_share)} errors", timing]


def _idle_lines(series: Series, shown: Minutes) -> list[str]:
    earlier = [row.window_end for row in series.rows if row.window_end <= shown.start]
    nothing = "no traffic" if series.key.provenance == "trace" else "no run"
    return [nothing, f"for {(shown.end - earlier[-1]) // WINDOW:,} min" if earlier else "so far in this range"]


def _badge(trouble: Trouble, place: Rectangle) -> Tag:
    tag = make_tag(trouble.text, trouble.detail, place.width - 2 * _BADGE_INSET, trouble.tone, trouble.mark)
    tag.x, tag.y = place.width - _BADGE_INSET - tag.width, 4 - geometry.TAG_HEIGHT
    return tag
