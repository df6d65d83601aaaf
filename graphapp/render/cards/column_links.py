"""The edges of a traced column's path. Each follows the edges between cards, and passes under the job on its way."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import networkx as nx

from graphapp.render import geometry
from graphapp.render.cards.arrangement import Arrangement
from graphapp.render.cards.badges import listed, make_tag
from graphapp.render.cards.hiding import bridged
from graphapp.render.cards.notes import ColumnPath, ColumnStep
from graphapp.render.cards.options import Column
from graphapp.render.cards.reserved_size import LABEL_GUTTER, MOST_PATH_LINES
from graphapp.render.picture import Card, ColumnLink, Link, Tag

_FIRST_TRACK = 12  # below a card
_ARROW_ROOM = 14
_Track = tuple[bool, int, int, str]


class _Port(NamedTuple):
    card: int
    line: int | None
    y: int


class _Route(NamedTuple):
    origin: _Port
    destination: _Port
    via: tuple[int, ...]
    transformation: str
    marks: tuple[str, ...]

    @property
    def track(self) -> _Track:
        """Routes that say the same of one column run together. A join or a filter bears on many, so its own all do."""
        if "indirect" in self.marks:
            return True, 0, 0, self.transformation
        return False, self.destination.y, self.destination.card, self.transformation


class ColumnLinker:
    def __init__(
        self, arrangement: Arrangement, cards: list[Card], links: list[Link], drawn_as: Mapping[str, Card]
    ) -> None:
        self.arrangement = arrangement
        self.cards = cards
        numbers = {card.id: number for number, card in enumerate(cards)}
        self.index = {subject: numbers[card.id] for subject, card in drawn_as.items()}
        self.joined: nx.DiGraph[int] = nx.DiGraph((link.origin, link.destination) for link in links if link.path)

    def links(self, path: ColumnPath) -> tuple[ColumnLink, ...]:
        routes = sorted(dict.fromkeys(self._routes(path.steps)), key=lambda route: (route.track, route.origin.y))
        passing: dict[int, list[_Route]] = {}
        for route in routes:
            for card in route.via:
                passing.setdefault(card, []).append(route)
        heights = {card: self._tracks(card, some) for card, some in passing.items()}

        labelled: dict[tuple[int, int, bool], list[_Route]] = {}
        for route in routes:
            if route.via and route.transformation:
                labelled.setdefault((route.via[-1], heights[route.via[-1]][route.track], True), []).append(route)
            elif route.transformation:
                labelled.setdefault((route.destination.card, route.destination.y, False), []).append(route)
        labels = {some[0]: self._label(*place, some) for place, some in labelled.items()}
        return tuple(
            ColumnLink(
                origin=route.origin.card,
                origin_line=route.origin.line,
                destination=route.destination.card,
                destination_line=route.destination.line,
                path=self._path(route, [heights[card][route.track] for card in route.via]),
                transformation=route.transformation,
                label=labels.get(route),
                marks=route.marks,
            )
            for route in routes
        )

    def _routes(self, steps: list[ColumnStep]) -> Iterator[_Route]:
        between: dict[tuple[Column, Column], list[ColumnStep]] = {}
        for step in steps:
            between.setdefault((step.origin, step.destination), []).append(step)
        ways: dict[tuple[int, int, str | None], tuple[int, ...] | None] = {}
        for first, _, before_last, last in bridged(between, lambda column: column.card not in self.index):
            origin, destination = self._port(first), self._port(last)
            if origin.card == destination.card and origin.line is None:
                continue
            for step in between[before_last, last]:
                key = (origin.card, destination.card, step.job)
                if key not in ways:
                    ways[key] = self._way(*key)
                if (via := ways[key]) is not None:
                    yield _Route(origin, destination, via, step.transformation, step.marks)

    def _port(self, column: Column) -> _Port:
        index = self.index[column.card]
        card = self.cards[index]
        if card.kind == "group":
            return _Port(index, None, card.y + card.rows[0].y)
        own = (number for number, line in enumerate(card.lines) if line.field == column.field)
        line = next(own, len(card.lines) - 1)
        return _Port(index, line, card.y + card.lines[line].y)

    def _way(self, origin: int, destination: int, job_id: str | None) -> tuple[int, ...] | None:
        """The jobs and folded groups between two cards, or None if the picture does not join them."""
        job, joined = self.index.get(job_id or "", -1), self.joined
        if joined.has_edge(origin, job) and joined.has_edge(job, destination):
            return (job,)
        ways: dict[int, tuple[int, ...]] = {origin: ()}
        reached = [origin] if origin in joined else []
        for card in reached:
            if joined.has_edge(card, destination):
                return ways[card]
            for onward in joined.successors(card):
                if onward not in ways and self.cards[onward].kind != "dataset":
                    ways[onward] = (*ways[card], onward)
                    reached.append(onward)
        return None

    def _tracks(self, index: int, routes: list[_Route]) -> dict[_Track, int]:
        """The height at which each passes under a card. Those for which there is no room share the last."""
        card = self.cards[index]
        free = min((self.arrangement.place(card.id).height - card.height) // geometry.ROW_HEIGHT, MOST_PATH_LINES)
        top = card.y + card.height + _FIRST_TRACK
        tracks = dict.fromkeys(route.track for route in routes)
        return {track: top + geometry.ROW_HEIGHT * min(number, free - 1) for number, track in enumerate(tracks)}

    def _label(self, index: int, y: int, under: bool, routes: list[_Route]) -> Tag | None:
        card = self.cards[index]
        if not under and self.arrangement.gutter < LABEL_GUTTER:
            return None
        words = list(dict.fromkeys(route.transformation for route in routes))
        text = words[0] + (f" +{len(words) - 1}" if len(words) > 1 else "")
        masks = any("masking" in route.marks for route in routes)
        room = card.width if under else LABEL_GUTTER - 2 * _ARROW_ROOM
        tag = make_tag(text, listed(words), room, "warn" if masks else "muted")
        tag.x = card.x + (card.width - tag.width) // 2 if under else card.x - _ARROW_ROOM - tag.width
        tag.y = y - geometry.TAG_HEIGHT // 2
        return tag if tag.x > 0 else None

    def _path(self, route: _Route, heights: list[int]) -> str:
        stops = [
            (route.origin.card, route.origin.y),
            *zip(route.via, heights, strict=True),
            (route.destination.card, route.destination.y),
        ]
        path = ""
        for (origin, start_y), (destination, end_y) in pairwise(stops):
            card = self.cards[origin]
            boxes = self.arrangement.box_of[card.id], self.arrangement.box_of[self.cards[destination].id]
            leg = self.arrangement.layout.side_path(*boxes, start_y, end_y)
            # By way of the middle, so that an edge which turns back under a job still reaches its label.
            path += f"L{card.x + card.width // 2} {start_y}L{leg[1:]}" if path else leg
        return path


def lowest_point(links: tuple[ColumnLink, ...]) -> int:
    return max((int(y) for link in links for y in re.findall(r"L\d+ (\d+)", link.path)), default=0)
