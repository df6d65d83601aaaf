"""A Mermaid flowchart."""

import re
from bisect import bisect_left
from collections.abc import Callable

import networkx as nx

from graphapp.render.picture import Card, Link, Picture
from graphapp.render.text_width import printable
from graphapp.render.wording import card_lines, is_broken_line, joined, plate_lines, summary

_BRACKETS = {
    "dataset": ("[", "]"),
    "job": ("([", "])"),
    "group": ("[[", "]]"),
    "service": ("{{", "}}"),
    "exposure": (">", "]"),
}
_EDGE = re.compile(r"^  n\d+ [-=]", re.MULTILINE)
# Labels may hold HTML, Markdown, formulas, icons and directives, so all other punctuation goes as an entity code.
_SPECIAL = re.compile(r"[^\w ,./:@+·…=-]|:(?!\d)|(?<![^\W_])_|_(?![^\W_])|^[+-]|(?<=\d)\.(?= )|(?<=www)\.|(?<=\S)@")


# Mermaid refuses a chart past either of these, and a chart cannot raise them.
MOST_CHARACTERS = 50_000
MOST_EDGES = 500


def to_mermaid(picture: Picture) -> str:
    """Too large a picture loses the details on its cards, and then the cards furthest from its focus."""
    order = _nearest_first(picture)
    whole = _chart(picture, order, card_lines)
    if _fits(whole):
        return whole

    def brief(count: int) -> str:
        return _chart(picture, order[:count], lambda card: [card.title])

    return brief(bisect_left(range(1, len(order) + 1), True, key=lambda count: not _fits(brief(count))))


def _fits(chart: str) -> bool:
    # Mermaid counts in UTF-16.
    return len(chart.encode("utf-16-le")) // 2 <= MOST_CHARACTERS and len(_EDGE.findall(chart)) < MOST_EDGES


def _nearest_first(picture: Picture) -> list[int]:
    graph: nx.Graph[int] = nx.Graph([(edge.origin, edge.destination) for edge in picture.edges])
    graph.add_nodes_from(range(len(picture.cards)))
    starts = [index for index, card in enumerate(picture.cards) if card.focus or "selected" in card.marks]
    near = [index for layer in nx.bfs_layers(graph, starts) for index in sorted(layer)]
    return list(dict.fromkeys([*near, *range(len(picture.cards))]))


def _chart(picture: Picture, shown: list[int], lines_of: Callable[[Card], list[str]]) -> str:
    # Mermaid obeys a directive even inside a comment.
    lines = ["flowchart LR", "  %% " + summary(picture).replace("%{", "% {")]
    cards = {index: picture.cards[index] for index in sorted(shown)}
    if left_out := len(picture.cards) - len(cards):
        note = f"{left_out:,} of {len(picture.cards):,} cards are left out, since Mermaid opens no more"
        lines.append(f'  note["{note}<br>SVG, DOT and GraphML hold them all"]')
    members: dict[str | None, list[str]] = {}
    for index, card in cards.items():
        opening, closing = _BRACKETS.get(card.kind, _BRACKETS["dataset"])
        label = "<br>".join(map(_escaped, lines_of(card)))
        members.setdefault(card.group, []).append(f'n{index}{opening}"{label}"{closing}')
    lines += [f"  {node}" for node in members.get(None, [])]
    for number, frame in enumerate(frame for frame in picture.frames if frame.id in members):
        lines.append(f'  subgraph g{number}["{_escaped(frame.title)}"]')
        lines += [*(f"    {node}" for node in members[frame.id]), "  end"]
    # Mermaid has no rows to attach to, so edges between the same two cards are one.
    lines += dict.fromkeys(
        f"  n{edge.origin} {_arrow(edge)} n{edge.destination}"
        for edge in picture.edges
        if edge.path and edge.origin in cards and edge.destination in cards
    )
    for link in (link for link in picture.column_edges if link.origin in cards and link.destination in cards):
        ends = (link.origin, link.origin_line), (link.destination, link.destination_line)
        names = " to ".join(picture.cards[card].lines[line].text for card, line in ends if line is not None)
        lines.append(
            f'  n{link.origin} ==>|"{_escaped(joined(names, link.transformation) or "column")}"| n{link.destination}'
        )
    lines += [f"  style n{index} stroke-width:3px" for index, card in cards.items() if card.focus]
    lines += [
        f"  style n{index} fill:#dfe9fd,color:#1a2130" for index, card in cards.items() if "selected" in card.marks
    ]
    return "\n".join(lines) + "\n"


def _arrow(edge: Link) -> str:
    label = "<br>".join(map(_escaped, plate_lines(edge)))
    return ("-.->" if is_broken_line(edge) else "-->") + (f'|"{label}"|' if label else "")


def _escaped(text: str) -> str:
    # Mermaid 11 looks for icons and formulas after decoding, so an invisible word joiner breaks up their markers.
    text = printable(text).replace(":fa-", ":\u2060fa-").replace("$", "$\u2060")
    return _SPECIAL.sub(lambda found: f"#{ord(found[0])};", text)
