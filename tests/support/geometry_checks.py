"""Checks of a drawing that follow its real paths."""

import re
from itertools import combinations, pairwise

from graphapp.render.layout import Rectangle

SAMPLES = 16


def points_along(path):
    points = []
    for command, numbers in re.findall(r"([A-Za-z])([^A-Za-z]*)", path):
        values = [float(number) for number in numbers.split()]
        given = list(zip(values[::2], values[1::2], strict=True))
        assert len(given) == {"M": 1, "L": 1, "C": 3}[command]
        if command == "M":
            points.append(given[0])
            continue
        controls = [points[-1], *given]
        steps = SAMPLES if command == "C" else int(abs(given[0][0] - points[-1][0])) // 40 + 1
        points += [_bezier(controls, step / steps) for step in range(1, steps + 1)]
    return points


def _bezier(controls, t):
    while len(controls) > 1:
        controls = [(x + (u - x) * t, y + (v - y) * t) for (x, y), (u, v) in pairwise(controls)]
    return controls[0]


def overlap(a, b):
    return a.x < b.x + b.width and b.x < a.x + a.width and a.y < b.y + b.height and b.y < a.y + a.height


def encloses(outer, inner):
    return (
        outer.x < inner.x
        and outer.y < inner.y
        and inner.x + inner.width < outer.x + outer.width
        and inner.y + inner.height < outer.y + outer.height
    )


def assert_clean(boxes, paths):
    for a, b in combinations(boxes, 2):
        assert not overlap(a, b), (a, b)
    columns = {}
    for box in boxes:
        columns.setdefault((box.x + 0.01, box.x + box.width - 0.01), []).append(box)
    for path in paths:
        for x, y in points_along(path):
            assert x > 0
            assert y > 0
            for (left, right), column in columns.items():
                if left < x < right:
                    assert not any(box.y - 2 < y < box.y + box.height + 2 for box in column), path


def assert_frames(frames, members):
    """`frames` by group, and `members` as pairs of a box and its group."""
    for a, b in combinations(frames.values(), 2):
        assert not overlap(a, b), (a, b)
    for box, own in members:
        for group, frame in frames.items():
            assert encloses(frame, box) if group == own else not overlap(frame, box), (box, frame)


def assert_clean_tags(picture):
    """No badge or label covers another, or any card but a badge's own."""
    tags = [
        (None, Rectangle(link.label.x, link.label.y, link.label.width, 16))
        for link in picture.column_edges
        if link.label
    ]
    for card in picture.cards:
        assert all(0 <= tag.x < tag.x + tag.width <= card.width for tag in card.badges)
        assert all(part.y + 9 < card.height for part in [*card.rows, *card.lines])
        tags += [(card, Rectangle(card.x + tag.x, card.y + tag.y, tag.width, 16)) for tag in card.badges]
    for (_, a), (_, b) in combinations(tags, 2):
        assert not overlap(a, b), (a, b)
    for owner, tag in tags:
        assert not any(overlap(tag, card) for card in picture.cards if card is not owner), tag


def assert_clean_picture(picture):
    cards = picture.cards
    drawn = [edge for edge in picture.edges if "held" not in edge.marks]
    assert_clean(cards, [edge.path for edge in [*drawn, *picture.column_edges]])
    assert_clean_tags(picture)
    assert_frames({frame.id: frame for frame in picture.frames}, [(card, card.group) for card in cards])
    for box in [*cards, *picture.frames]:
        assert 0 < box.x < box.x + box.width < picture.width
        assert 0 < box.y < box.y + box.height < picture.height
    for link in picture.column_edges:
        points = points_along(link.path)
        for (x, y), card, line in (
            (points[0], cards[link.origin], link.origin_line),
            (points[-1], cards[link.destination], link.destination_line),
        ):
            assert x in (card.x, card.x + card.width)
            assert abs(y - card.y - (card.rows[0] if line is None else card.lines[line]).y) < 9
        assert all(y < picture.height for _, y in points)
    for edge in drawn:
        points = points_along(edge.path)
        for (x, y), card, row in (
            (points[0], cards[edge.origin], edge.origin_row),
            (points[-1], cards[edge.destination], edge.destination_row),
        ):
            assert x in (card.x, card.x + card.width)
            assert abs(y - card.y - card.rows[row].y) < 9
