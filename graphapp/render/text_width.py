"""Measuring and cutting text without a font at hand."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

ELLIPSIS = "…"

# Advances of the printable ASCII characters in thousandths of an em, measured in Chromium with Liberation Sans.
_REGULAR = """
278 278 355 556 556 889 667 191 333 333 389 584 278 333 278 278 556 556 556 556 556 556 556 556 556 556 278 278 584 584
584 556 1015 667 667 722 722 667 611 778 722 278 500 667 556 833 722 778 667 778 722 667 611 722 667 944 667 667 611 278
278 278 469 556 333 556 556 500 556 556 278 556 556 222 222 500 222 833 556 556 556 556 333 500 278 556 500 722 500 500
500 334 260 334 584"""
_BOLD = """
278 333 474 556 556 889 722 238 333 333 389 584 278 333 278 278 556 556 556 556 556 556 556 556 556 556 333 333 584 584
584 611 975 722 722 722 722 667 611 778 722 278 556 722 611 833 722 778 667 778 722 667 611 722 667 944 667 667 611 333
278 333 584 556 333 556 611 556 611 556 333 611 611 278 278 556 278 889 611 611 611 611 389 556 333 611 556 778 556 556
500 389 280 389 584"""

# Controls, the marks that reorder text, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_CONTROL_PICTURES = 0x2400


class _Advances(dict[str, int]):
    def __init__(self, ascii_advances: str) -> None:
        super().__init__((chr(code), int(width)) for code, width in enumerate(ascii_advances.split(), start=32))
        self.update({"·": 333, ELLIPSIS: 1000})

    def __missing__(self, character: str) -> int:
        """A generous guess, since the font that the browser falls back to is unknown."""
        if unicodedata.category(character) in ("Mn", "Me", "Cf"):
            return 0
        if unicodedata.category(character) == "So":
            return 1300
        if unicodedata.east_asian_width(character) in "WF":
            return 1000
        return self.get(unicodedata.normalize("NFD", character)[0], 850 if character.isupper() else 700)


_ADVANCES = {False: _Advances(_REGULAR), True: _Advances(_BOLD)}


def printable(text: str) -> str:
    """The text on one line, with a visible sign for each character that could not or should not be shown."""
    return _UNPRINTABLE.sub(lambda found: chr(_CONTROL_PICTURES + ord(found[0])) if found[0] < " " else "\ufffd", text)


def text_width(text: str, size: float, bold: bool = False) -> float:
    return sum(map(_ADVANCES[bold].__getitem__, text)) * size / 1000


@lru_cache(maxsize=4096)
def clip(text: str, width: float, size: float, bold: bool = False) -> str:
    return clip_around(text, (), width, size, bold)


def clip_around(text: str, anchors: Iterable[int], width: float, size: float, bold: bool) -> str:
    """Keeps as much as fits of both ends of the text and of what surrounds the anchors."""
    if len(text) <= width and text_width(text, size, bold) <= width:
        return text
    points = sorted(anchors)
    fits, too_wide = 0, int(width)
    while too_wide - fits > 1:
        reach = (fits + too_wide) // 2
        if text_width(_excerpts(text, points, reach), size, bold) <= width:
            fits = reach
        else:
            too_wide = reach
    return _excerpts(text, points, fits)


def _excerpts(text: str, anchors: list[int], reach: int) -> str:
    edge = reach // 2 if anchors else reach
    spans = [(anchor - reach // 3, anchor + reach - reach // 3) for anchor in anchors]
    kept, done = text[:edge], edge
    for start, end in sorted([*spans, (len(text) - edge, len(text))]):
        kept += ELLIPSIS + text[start:end] if start > done + 1 else text[done:end]
        done = max(done, end)
    return kept
