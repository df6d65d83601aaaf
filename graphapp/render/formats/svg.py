"""A standalone SVG that looks like the viewer's canvas."""

from collections.abc import Iterator, Mapping
from datetime import UTC, tzinfo
from html import escape
from typing import NamedTuple

from graphapp.render.card_parts import PARTS, Element, Rule, StateIcon, Text
from graphapp.render.formats.svg_style import style_sheet
from graphapp.render.geometry import FRAME_PADDING, MARGIN, PLATE_LINE, PLATE_PADDING, TEXT_SIZE
from graphapp.render.picture import Card, ColumnLink, Line, Link, MapPicture, Picture, Plate, Row, ServicesPicture, Tag
from graphapp.render.text_width import printable, text_width
from graphapp.render.wording import clock_text, full_name, joined, summary

_FOOTER_HEIGHT = 24
_SIGNS = {
    "COMPLETED": "M-3.5 0L-1 2.8L3.5-2.8",
    "FAILED": "M-2.8-2.8L2.8 2.8M2.8-2.8L-2.8 2.8",
    "ABORTED": "M-3.5 0H3.5",
    "RUNNING": "M-1.8-3L3 0L-1.8 3Z",
}
_NO_SIGN = "M0 0h.1"
_LEGEND = {
    "uncertain": "dashed: the input changed while the run was reading it",
    "indirect": "dotted: through hidden cards",
    "earlier": "dash and dot: from an earlier run",
    "added": "green: added",
    "removed": "red dashes: removed",
}
_SERVICES_LEGEND = {
    "uncertain": "dashed: low confidence",
    "asserted": "dash and dot: declared",
    "unanswered": "thick: the callee stopped answering",
    "stopped": "dotted: traffic stopped",
}
_COLOURS = {"bad": "red", "warn": "amber", "info": "blue", "good": "green", "muted": "grey"}


class Look(NamedTuple):
    theme: str = "light"
    zone: tzinfo = UTC


class _Area(NamedTuple):
    x: int
    y: int
    width: int
    height: int = 0


def to_svg(picture: Picture, look: Look) -> str:
    marks = {mark for edge in picture.edges for mark in edge.marks}
    of_services = isinstance(picture, ServicesPicture)
    legend = [meaning for mark, meaning in (_SERVICES_LEGEND if of_services else _LEGEND).items() if mark in marks]
    if any("baseline" in row.marks for card in picture.cards for row in card.rows):
        legend.append("dashed row: the baseline")
    if isinstance(picture, MapPicture) and not picture.comparison and picture.reached is None:
        legend += [f"{_COLOURS[one.tone]}: {one.text.lower()}" for one in picture.legend if one.count]
    title = "Services" if of_services else f"Lineage of {picture.focus}" if picture.focus else "Map"
    footer = joined(summary(picture), None if of_services else f"times in {look.zone}", *legend)
    width = max(picture.width, int(text_width(footer, TEXT_SIZE)) + 2 * MARGIN)
    height = picture.height + _FOOTER_HEIGHT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">',
        f"<title>{_escaped(title)}</title>",
        f"<style>{style_sheet(look.theme)}</style>",
        *(
            f'<marker id="{name}" markerUnits="userSpaceOnUse" markerWidth="8" markerHeight="8" refX="7.5" refY="4"'
            ' orient="auto"><path class="arrow" d="M0 0L8 4L0 8Z"/></marker>'
            for name in ("arrow", "column-arrow")
        ),
        _rect("canvas", 0, 0, width, height, 0),
    ]
    for frame in picture.frames:
        parts.append(_rect("frame", frame.x, frame.y, frame.width, frame.height, 12))
        parts.append(_text("title compact", frame.x + FRAME_PADDING, frame.y + 19, frame.title))
    parts += dict.fromkeys(_edge("edge", edge) for edge in picture.edges if edge.path)
    parts += [_edge("column-edge", edge) for edge in picture.column_edges]
    parts += ["".join(_card(card, look.zone)) for card in picture.cards]
    parts += [_plate(edge.plate, edge.marks) for edge in picture.edges if edge.plate]
    parts += [_tag(edge.label) for edge in picture.column_edges if edge.label]
    return "\n".join([*parts, _text("", MARGIN, height - 16, footer), "</svg>\n"])


def _edge(kind: str, edge: Link | ColumnLink) -> str:
    return f'<path class="{" ".join((kind, *edge.marks))}" d="{edge.path}"/>'


def _plate(plate: Plate, marks: tuple[str, ...]) -> str:
    parts = [_rect("", 0, 0, plate.width, plate.height, 5)]
    for number, line in enumerate(plate.lines, 1):
        parts.append(_text("figures" * (number == 2), PLATE_PADDING, 1 + number * PLATE_LINE, line))
    parts += [_tag(plate.badge)] if plate.badge else []
    classes = " ".join(["plate", *(f"is-{mark}" for mark in marks)])
    return f'<g class="{classes}" transform="translate({plate.x} {plate.y})">{"".join(parts)}</g>'


def _part(name: str, area: _Area, styles: Mapping[str, str], **values: str | None) -> str:
    """One part of a card. `styles` adds classes to the elements of a style."""
    return "".join(_element(element, area, styles, values) for element in PARTS[name])


def _element(element: Element, area: _Area, styles: Mapping[str, str], values: Mapping[str, str | None]) -> str:
    top = area.y + element.y
    if isinstance(element, StateIcon):
        return _state(values["state"], area.x + element.x, top, element.radius / 8)
    if isinstance(element, Rule):
        return f'<path class="rule" d="M{area.x + element.inset} {top}H{area.x + area.width - element.inset}"/>'
    classes = f"{element.style} {styles.get(element.style, '')}".strip()
    if isinstance(element, Text):
        given = [text for name in element.values if (text := values[name])]
        left = {"start": element.x, "middle": area.width / 2, "end": area.width - element.x}[element.align]
        return _text(classes, area.x + left, top, element.separator.join(given if element.separator else given[:1]))
    x, width, height = area.x + element.x + element.inset, area.width - 2 * element.inset, element.height or area.height
    if not element.is_chamfered:
        return _rect(classes, x, top, width, height, element.radius)
    cut, across, down = element.radius, width - 2 * element.radius, height - 2 * element.radius
    sides = f"M{x + cut} {top}h{across}l{cut} {cut}v{down}l-{cut} {cut}h-{across}l-{cut} -{cut}v-{down}Z"
    return f'<path class="{classes}" d="{sides}"/>'


def _card(card: Card, zone: tzinfo) -> Iterator[str]:
    # Tabs and line breaks can be written as references, which keeps the id exact.
    node = "".join(f"&#{ord(part)};" if part in "\t\n\r" else _escaped(part) for part in card.id)
    yield f'<g data-node="{node}" transform="translate({card.x} {card.y})"><title>{_escaped(full_name(card))}</title>'
    faint = "ghost" in card.marks or "placeholder" in card.marks
    classes = "card" + " ghost" * faint + (" focus" if card.focus else f" {card.tone}" if card.tone else "")
    classes += "".join(f" {mark}" for mark in ("removed", "selected") if mark in card.marks)
    whole = _Area(0, 0, card.width, card.height)
    if card.kind == "group":
        yield _part("stack", whole, {"stack": "card"})
    yield _part(card.shape, whole, {"outline": classes})
    if card.shape == "pill":
        row = card.rows[0]
        values = {"state": row.state, "time": clock_text(row.time, zone, with_day=False), "note": row.note}
        yield _part("pill_content", whole, {"title": "compact"}, title=card.title, subtitle=card.subtitle, **values)
    else:
        yield _part("header", whole, {}, title=card.title, subtitle=card.subtitle)
        yield from (_row(card, row, zone) for row in card.rows)
        yield from (_line(card, line) for line in card.lines)
    yield from (_part("share", _Area(one.x, one.y, one.width), {"share": one.tone}) for one in card.shares)
    yield from map(_tag, card.badges)
    if card.beyond_upstream:
        yield _chip(card.beyond_upstream, -4, -1)
    if card.beyond_downstream:
        yield _chip(card.beyond_downstream, card.width + 4, 1)
    yield "</g>"


def _row(card: Card, row: Row, zone: tzinfo) -> str:
    is_version = card.kind == "dataset" and row.label.startswith("@")
    part = "run_row" if row.state else "version_row" if is_version else "other_row"
    is_chosen = row.focus or "selected" in row.marks
    band = ("baseline" if "baseline" in row.marks else row.tone or "") + " focus" * (is_chosen and len(card.rows) > 1)
    is_remark = row.id in (None, card.id) and not row.state and not row.time
    styles = dict.fromkeys(("version", "small label"), "dropped" * ("dropped" in row.marks))
    styles["band"] = "bare" if is_remark else band
    area, time = _Area(0, row.y, card.width), clock_text(row.time, zone)
    return _part(part, area, styles, state=row.state, label=row.label, note=row.note, time=time)


def _line(card: Card, line: Line) -> str:
    styles = {"band": " ".join(line.marks) if "traced" in line.marks else "bare", "small name": line.kind}
    part = "heading_line" if line.kind == "heading" else "line"
    return _part(part, _Area(0, line.y, card.width), styles, text=line.text, note=line.note)


def _tag(tag: Tag) -> str:
    detail = "\n".join(map(_escaped, tag.detail.split("\n")))
    drawn = _part("tag", _Area(tag.x, tag.y, tag.width), {}, text=tag.text)
    return f'<g class="tag {tag.tone}"><title>{detail}</title>{drawn}</g>'


def _state(state: str | None, x: int, y: float, scale: float) -> str:
    return (
        f'<g transform="translate({x} {y}) scale({scale:g})"><circle class="state {state or ""}" r="8"/>'
        f'<path class="sign" d="{_SIGNS.get(state or "", _NO_SIGN)}"/></g>'
    )


def _chip(count: int, near: int, side: int) -> str:
    label = f"+{count}" if count < 10_000 else f"+{count // 1000}k"
    width = 2 * round(text_width(label, TEXT_SIZE) / 2) + 12
    middle = near + side * width // 2
    return _rect("card", middle - width // 2, 1, width, 18, 9) + _text("middle", middle, 14, label)


def _rect(classes: str, x: int, y: float, width: int, height: int, radius: int) -> str:
    return f'<rect class="{classes}" x="{x}" y="{y}" width="{width}" height="{height}" rx="{radius}"/>'


def _text(classes: str, x: float, y: float, text: str) -> str:
    attribute = f' class="{classes}"' if classes else ""
    return f'<text{attribute} x="{x}" y="{y}">{_escaped(text)}</text>' if text else ""


def _escaped(text: str) -> str:
    return escape(printable(text))
