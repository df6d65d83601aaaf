"""A Mermaid flowchart."""

import re

from graphapp.render.picture import Link, Picture
from graphapp.render.text_width import printable
from graphapp.render.wording import card_lines, is_broken_line, joined, plate_lines, summary

_BRACKETS = {
    "dataset": ("[", "]"),
    "job": ("([", "])"),
    "group": ("[[", "]]"),
    "service": ("{{", "}}"),
    "exposure": (">", "]"),
}
# Labels may hold HTML, Markdown, formulas, icons and directives, so all other punctuation goes as an entity code.
_SPECIAL = re.compile(r"[^\w ,./:@+·…=-]|:(?!\d)|(?<![^\W_])_|_(?![^\W_])|^[+-]|(?<=\d)\.(?= )|(?<=www)\.|(?<=\S)@")


def to_mermaid(picture: Picture) -> str:
    # Mermaid obeys a directive even inside a comment.
    lines = ["flowchart LR", "  %% " + summary(picture).replace("%{", "% {")]
    members: dict[str | None, list[str]] = {}
    for index, card in enumerate(picture.cards):
        opening, closing = _BRACKETS.get(card.kind, _BRACKETS["dataset"])
        label = "<br>".join(map(_escaped, card_lines(card)))
        members.setdefault(card.group, []).append(f'n{index}{opening}"{label}"{closing}')
    lines += [f"  {node}" for node in members.get(None, [])]
    for number, frame in enumerate(picture.frames):
        lines.append(f'  subgraph g{number}["{_escaped(frame.title)}"]')
        lines += [*(f"    {node}" for node in members[frame.id]), "  end"]
    # Mermaid has no rows to attach to, so edges between the same two cards are one.
    lines += dict.fromkeys(
        f"  n{edge.origin} {_arrow(edge)} n{edge.destination}" for edge in picture.edges if edge.path
    )
    for link in picture.column_edges:
        ends = (link.origin, link.origin_line), (link.destination, link.destination_line)
        names = " to ".join(picture.cards[card].lines[line].text for card, line in ends if line is not None)
        lines.append(
            f'  n{link.origin} ==>|"{_escaped(joined(names, link.transformation) or "column")}"| n{link.destination}'
        )
    lines += [f"  style n{index} stroke-width:3px" for index, card in enumerate(picture.cards) if card.focus]
    return "\n".join(lines) + "\n"


def _arrow(edge: Link) -> str:
    label = "<br>".join(map(_escaped, plate_lines(edge)))
    return ("-.->" if is_broken_line(edge) else "-->") + (f'|"{label}"|' if label else "")


def _escaped(text: str) -> str:
    # Mermaid 11 looks for icons and formulas after decoding, so an invisible word joiner breaks up their markers.
    text = printable(text).replace(":fa-", ":\u2060fa-").replace("$", "$\u2060")
    return _SPECIAL.sub(lambda found: f"#{ord(found[0])};", text)
