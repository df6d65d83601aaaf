"""The headings of cards, and the widths that they need."""

import math
import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from graphapp.render import geometry
from graphapp.render.cards.contents import Subject
from graphapp.render.cards.groups import Group
from graphapp.render.short_names import clip_apart, short_titles, split_name
from graphapp.render.text_width import printable, text_width
from graphapp.render.wording import joined

MIN_WIDTH = 168
MAX_WIDTH = 256
_BOX_INSETS = 2 * geometry.PADDING
_PILL_INSETS = geometry.PILL_TEXT_X + geometry.PILL_PADDING
_ROW_COUNT_WIDTH = math.ceil(text_width(" · 99,999 rows", geometry.TEXT_SIZE)) + 1

_SCHEME = re.compile(r"(?:jdbc:|arn:aws[\w-]*:)?([a-z][a-z0-9+_-]*)(?::|$)", re.IGNORECASE)
_SAME_SYSTEM = {"postgresql": "postgres", "s3a": "s3", "s3n": "s3", "gs": "gcs", "awsathena": "athena"}


class Heading(NamedTuple):
    title: str
    place: str  # where a dataset lives, or which of several jobs of one name this is
    width: int


def system_of(namespace: str) -> str:
    scheme = _SCHEME.match(namespace)
    return _SAME_SYSTEM.get(scheme[1].lower(), scheme[1].lower()) if scheme else printable(namespace)


def subject_headings(subjects: Collection[Subject]) -> dict[str, Heading]:
    headings = {}
    for kind, insets, size in (
        ("dataset", _BOX_INSETS, geometry.TITLE_SIZE),
        ("job", _PILL_INSETS, geometry.PILL_TITLE_SIZE),
    ):
        of_kind = [subject for subject in subjects if subject.kind == kind]
        namesakes = Counter(subject.name for subject in of_kind)
        titles = short_titles(list(namesakes), MAX_WIDTH - insets, size, are_jobs=kind == "job")
        for subject in of_kind:
            title = titles[subject.name]
            place = printable(subject.namespace) if namesakes[subject.name] > 1 else ""
            needed = text_width(title, size, bold=True)
            if kind == "dataset":
                place = place or joined(system_of(subject.namespace), _folder(subject))
                needed = max(needed, text_width(place, geometry.TEXT_SIZE) + _ROW_COUNT_WIDTH)
            headings[subject.id] = Heading(title, place, width_for(needed + insets))
    others = [subject for subject in subjects if not subject.is_in_a_namespace]
    names = {subject.id: printable(subject.name) for subject in others}
    titles = clip_apart(names, MAX_WIDTH - _BOX_INSETS, geometry.TITLE_SIZE)
    for subject in others:
        needed = text_width(titles[subject.id], geometry.TITLE_SIZE, bold=True)
        place = joined(subject.kind, printable(subject.namespace))
        headings[subject.id] = Heading(titles[subject.id], place, width_for(needed + _BOX_INSETS))
    return headings


def group_headings(groups: Collection[Group]) -> dict[str, Heading]:
    names = [group.name for group in groups if group.name != group.namespace]
    room = MAX_WIDTH - _BOX_INSETS
    titles = short_titles(names, room, geometry.TITLE_SIZE)
    whole = clip_apart(
        {group.namespace: host_of(group.namespace) or printable(group.namespace) for group in groups},
        room,
        geometry.TITLE_SIZE,
    )
    headings = {}
    for group in groups:
        is_namespace = group.name == group.namespace
        title = whole[group.name] if is_namespace else titles[group.name]
        place = system_of(group.namespace) if is_namespace else printable(group.namespace)
        needed = text_width(title, geometry.TITLE_SIZE, bold=True)
        headings[group.id] = Heading(title, place, width_for(needed + _BOX_INSETS))
    return headings


def _folder(subject: Subject) -> str:
    """The schema or folder, else the bucket or host."""
    path = split_name(subject.name).path
    return path[-1] if path else host_of(subject.namespace)


def host_of(namespace: str) -> str:
    return printable(namespace.partition("://")[2])


def width_for(needed: float) -> int:
    return max(MIN_WIDTH, min(MAX_WIDTH, 4 * math.ceil(needed / 4)))
