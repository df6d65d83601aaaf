"""Graphviz's DOT language."""

from graphapp.render.picture import Card, Picture
from graphapp.render.text_width import printable
from graphapp.render.wording import (
    badges_text,
    beyond_text,
    full_name,
    is_broken_line,
    line_text,
    plate_lines,
    row_text,
    summary,
)

_MAX_TOOLTIP = 1000  # Graphviz refuses strings over 16 kB
_SPECIAL = str.maketrans({"&": "&amp;", **{character: f"\\{character}" for character in '\\"'}})
_RECORD_SPECIAL = str.maketrans({character: f"\\{character}" for character in "{}|<>"})


def to_dot(picture: Picture) -> str:
    lines = [
        "digraph lineage {",
        f'  graph [rankdir=LR, fontname=Helvetica, fontsize=11, label="{_escaped(summary(picture))}"];',
        '  node [shape=record, fontname=Helvetica, fontsize=11, color="#8792a6"];',
        '  edge [color="#8792a6"];',
    ]
    members: dict[str | None, list[str]] = {}
    for index, card in enumerate(picture.cards):
        members.setdefault(card.group, []).append(_node(index, card))
    lines += [f"  {node}" for node in members.get(None, [])]
    for number, frame in enumerate(picture.frames):
        lines += [f"  subgraph cluster_{number} {{", f'    label="{_escaped(frame.title)}";']
        lines += [*(f"    {node}" for node in members[frame.id]), "  }"]
    for edge in filter(lambda edge: edge.path, picture.edges):
        label = "\\n".join(map(_escaped, plate_lines(edge)))
        looks = ["style=dashed"] * is_broken_line(edge) + [f'fontsize=10, label="{label}"'] * bool(label)
        style = f" [{', '.join(looks)}]" if looks else ""
        lines.append(f"  n{edge.origin}:r{edge.origin_row} -> n{edge.destination}:r{edge.destination_row}{style};")
    for link in picture.column_edges:
        ends = (link.origin, link.origin_line), (link.destination, link.destination_line)
        arrow = " -> ".join(f"n{card}" if line is None else f"n{card}:l{line}" for card, line in ends)
        style = ", style=dashed" * ("indirect" in link.marks)
        lines.append(f'  {arrow} [color="#2458d3", fontsize=10, label="{_escaped(link.transformation)}"{style}];')
    return "\n".join([*lines, "}\n"])


def _node(index: int, card: Card) -> str:
    fields = [
        "\\n".join(_field(text) for text in (card.title, card.subtitle, badges_text(card), beyond_text(card)) if text)
    ]
    if "bare" in card.rows[0].marks:
        fields[0] = f"<r0> {fields[0]}"
    else:
        fields += [f"<r{number}> {_field(row_text(row))}" for number, row in enumerate(card.rows)]
    fields += [f"<l{number}> {_field(line_text(line))}" for number, line in enumerate(card.lines)]
    attributes = [f'label="{"|".join(fields)}"', f'tooltip="{_escaped(full_name(card)[:_MAX_TOOLTIP])}"']
    if card.kind == "job":
        attributes.append("shape=Mrecord")
    if "ghost" in card.marks:
        attributes.append("style=dashed")
    elif "selected" in card.marks:
        attributes.append('style=filled, fillcolor="#dfe9fd"')
    if card.focus:
        attributes.append('color="#2458d3", penwidth=2')
    return f"n{index} [{', '.join(attributes)}];"


def _escaped(text: str) -> str:
    return printable(text).translate(_SPECIAL)


def _field(text: str) -> str:
    return _escaped(text).translate(_RECORD_SPECIAL)
