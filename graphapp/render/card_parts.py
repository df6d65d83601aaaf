"""What a card is made of. The exported SVG and the page (static/js/viewer/card-parts.js) both draw from this table."""

from typing import Literal

from msgspec import Struct

from graphapp.render.geometry import CHAMFER, PADDING, PILL_HEIGHT, PILL_TEXT_X, TAG_HEIGHT


class Text(Struct, tag=True, kw_only=True):
    """The first of `values` that is not empty, or with `separator`, all of those."""

    style: str
    values: tuple[str, ...]
    x: int = PADDING  # from the left, or by `align` from the middle or the right
    y: float  # of the baseline
    align: Literal["start", "middle", "end"] = "start"
    separator: str = ""


class Box(Struct, tag=True, kw_only=True):
    """As wide as its owner, less `inset` on each side."""

    style: str
    radius: int
    x: int = 0
    y: int = 0
    inset: int = 0
    height: int | None = None  # None for its owner's
    is_chamfered: bool = False  # the corners are cut off by `radius`, not rounded


class Rule(Struct, tag=True, kw_only=True):
    y: int
    inset: int


class StateIcon(Struct, tag=True, kw_only=True):
    x: int
    y: int
    radius: int


Element = Text | Box | Rule | StateIcon

_BAND = Box(style="band", y=-9, inset=6, height=18, radius=4)


def _row_text(style: str, value: str, x: int = PADDING) -> Text:
    return Text(style=style, values=(value,), x=x, y=4)


def _row_end(*values: str) -> Text:
    return Text(style="small end", values=values, y=4, align="end")


# Each y counts from the top of the card or tag, or for a row or line from its middle.
PARTS: dict[str, tuple[Element, ...]] = {
    "stack": (Box(style="stack", x=4, y=4, radius=8),),
    "box": (Box(style="outline", radius=8),),
    "chamfered": (Box(style="outline", radius=CHAMFER, is_chamfered=True),),
    "pill": (Box(style="outline", radius=PILL_HEIGHT // 2),),
    "header": (Text(style="title", values=("title",), y=19), Text(style="small", values=("subtitle",), y=34)),
    "pill_content": (
        StateIcon(x=19, y=PILL_HEIGHT // 2, radius=8),
        Text(style="title", values=("title",), x=PILL_TEXT_X, y=17),
        Text(style="small", values=("subtitle", "time", "note"), separator=" · ", x=PILL_TEXT_X, y=31),
    ),
    "run_row": (_BAND, StateIcon(x=18, y=0, radius=6), _row_text("small", "time", x=30), _row_end("note")),
    "version_row": (_BAND, _row_text("version", "label"), _row_end("time", "note")),
    "other_row": (_BAND, _row_text("small label", "label"), _row_end("time", "note")),
    "line": (_BAND, _row_text("small name", "text"), _row_end("note")),
    "heading_line": (Rule(y=-9, inset=1), _row_text("small name", "text"), _row_end("note")),
    "share": (Box(style="share", height=4, radius=1),),
    "tag": (
        Box(style="", height=TAG_HEIGHT, radius=TAG_HEIGHT // 2),
        Text(style="", values=("text",), x=0, y=11.5, align="middle"),
    ),
}
