"""Badges along the top border of cards."""

import math
from collections.abc import Iterable, Mapping

from graphapp.render import geometry
from graphapp.render.cards.notes import Remark
from graphapp.render.picture import Card, Tag, Tone
from graphapp.render.text_width import clip, printable, text_width

_INSET = 6
_GAP = 3
_TOPS = {"box": -10, "chamfered": -10, "pill": -12}  # a pill's title stands higher
_MORE_WIDTH = 30
_DETAILS_LISTED = 8
_URGENCY: tuple[Tone, ...] = ("bad", "warn", "info", "good", "muted")


def make_tag(text: str, detail: str, room: int, tone: Tone = "muted", kind: str = "") -> Tag:
    """A tag no wider than `room`, yet to be placed."""
    text = clip(printable(text), room - 2 * geometry.TAG_PADDING, geometry.TAG_SIZE, bold=True)
    width = math.ceil(text_width(text, geometry.TAG_SIZE, bold=True)) + 2 * geometry.TAG_PADDING
    return Tag(text=text, detail=detail, x=0, y=0, width=width, tone=tone, kind=kind)


def listed(details: Iterable[str]) -> str:
    """One a line, up to what a tooltip can hold."""
    lines = list(dict.fromkeys(details))
    rest = len(lines) - _DETAILS_LISTED
    return "\n".join([*map(printable, lines[:_DETAILS_LISTED]), *[f"and {rest:,} more"] * (rest > 0)])


def cards_of(remark: Remark, drawn_as: Mapping[str, Card]) -> list[Card]:
    """`drawn_as` has the card that shows each dataset or job: its own, or its folded group's."""
    for candidates in (remark.cards, remark.fallback):
        if cards := {drawn_as[card].id: drawn_as[card] for card in candidates if card in drawn_as}:
            return list(cards.values())
    return []


def add_badges(remarks: Iterable[Remark], drawn_as: Mapping[str, Card]) -> None:
    by_card: dict[str, tuple[Card, dict[str, list[Remark]]]] = {}
    for remark in remarks:
        for card in cards_of(remark, drawn_as):
            by_card.setdefault(card.id, (card, {}))[1].setdefault(remark.kind, []).append(remark)
    for card, by_kind in by_card.values():
        card.badges = _placed(card, list(by_kind.values()))
        # Being stale is too common to colour a whole card.
        tones = {alike[0].tone for kind, alike in by_kind.items() if kind != "stale"} - {"muted"}
        card.tone = card.tone or min(tones, key=_URGENCY.index, default=None)


def _placed(card: Card, kinds: list[list[Remark]]) -> tuple[Tag, ...]:
    """With brief texts, if the full ones would leave a badge out."""
    tags = _in_a_row(card, kinds)
    if tags[-1].kind != "more":
        return tags
    return _in_a_row(card, [[one._replace(text=one.brief or one.text) for one in alike] for alike in kinds])


def _in_a_row(card: Card, kinds: list[list[Remark]]) -> tuple[Tag, ...]:
    """One badge for each kind, from the right, and one for all those that do not fit."""
    tags: list[Tag] = []
    right = card.width - _INSET
    for number, alike in enumerate(kinds):
        room = right - _INSET - (_MORE_WIDTH + _GAP if number + 1 < len(kinds) else 0)
        first = alike[0]
        tag = make_tag(first.text, listed(remark.detail for remark in alike), card.width, first.tone, first.kind)
        if tag.width > room and not tags:
            tag = make_tag(first.text, tag.detail, room, first.tone, first.kind)
        elif tag.width > room:
            rest = [remark for others in kinds[number:] for remark in others]
            tone = min((remark.tone for remark in rest), key=_URGENCY.index)
            tag = make_tag(
                f"+{len(kinds) - number}", listed(remark.detail for remark in rest), _MORE_WIDTH, tone, "more"
            )
        tag.x, tag.y = right - tag.width, _TOPS[card.shape]
        tags.append(tag)
        right = tag.x - _GAP
        if tag.kind == "more":
            break
    return tuple(tags)
