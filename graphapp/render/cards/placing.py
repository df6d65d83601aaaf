"""One stop's cards, at the places that an arrangement gives them."""

from collections import Counter

import networkx as nx
from django.utils.functional import cached_property

from graphapp.lineage.graph.model import ALL_LOADS
from graphapp.render import geometry
from graphapp.render.cards.arrangement import Arrangement
from graphapp.render.cards.contents import Contents, End, Entry, Subject
from graphapp.render.cards.labels import system_of
from graphapp.render.cards.lines import LineWriter
from graphapp.render.cards.notes import Notes
from graphapp.render.cards.options import Options
from graphapp.render.cards.reserved_size import ALL_ROWS, USUAL_MAX_ROWS, column_lines
from graphapp.render.cards.rows import choose_entries, make_row
from graphapp.render.picture import Card, Member, Row, Tone
from graphapp.render.text_width import clip, printable, text_width
from graphapp.render.wording import SEPARATOR, joined, rows_text
from graphapp.store.facts import VersionFact
from graphapp.util.text import plural
from graphapp.util.times import format_known_time

_SIDE_TONES: dict[str, Tone] = {"added": "good", "removed": "bad"}


class CardMaker:
    def __init__(self, contents: Contents, arrangement: Arrangement, options: Options, notes: Notes) -> None:
        self.contents = contents
        self.arrangement = arrangement
        self.options = options
        self.notes = notes
        self.on_path: dict[str, dict[str, str]] = {}
        for (card, name), type_name in notes.path.types.items() if notes.path else ():
            self.on_path.setdefault(card, {})[name] = type_name

    def cards(self) -> list[Card]:
        cards = []
        folded: dict[str, list[Subject]] = {}
        for subject in self.contents.subjects.values():
            if group_id := self.arrangement.folded_into.get(subject.id):
                folded.setdefault(group_id, []).append(subject)
            elif subject.id not in self.arrangement.hidden:
                cards.append(self._subject_card(subject))
        cards += [self._group_card(group_id, members) for group_id, members in folded.items()]
        return sorted(cards, key=lambda card: (card.x, card.y))

    @cached_property
    def _distances(self) -> dict[End, int]:
        focus = self.contents.focus
        graph: nx.Graph[End] = nx.Graph(list(self.contents.edges))
        return dict(nx.single_source_shortest_path_length(graph, focus)) if focus and focus in graph else {}

    def _distance(self, end: End) -> int:
        if self.contents.entries[end.card][end.entry].baseline:
            return 1
        return 0 if end == self.contents.focus else self._distances.get(end, len(self.contents.edges) + 1)

    def _blank_card(self, card_id: str, namespace: str, name: str, members: list[Subject]) -> Card:
        place = self.arrangement.place(card_id)
        beyond = [self.contents.beyond[member.id] for member in members if member.id in self.contents.beyond]
        return Card(
            id=card_id,
            kind="group",
            shape="box",
            x=place.x,
            y=place.y,
            width=place.width,
            height=geometry.box_height(1),
            namespace=namespace,
            name=name,
            title=self.arrangement.headings[card_id].title,
            subtitle="",
            rows=[],
            beyond_upstream=sum(upstream for upstream, _ in beyond),
            beyond_downstream=sum(downstream for _, downstream in beyond),
        )

    def _group_card(self, group_id: str, members: list[Subject]) -> Card:
        group = self.arrangement.groups[group_id]
        card = self._blank_card(group_id, group.namespace, group.name, members)
        kinds = Counter(member.kind for member in members)
        label = joined(*(plural(count, kind) for kind, count in sorted(kinds.items())))
        card.rows = [Row(id=group_id, y=geometry.FIRST_ROW_Y, time=None, label=label)]
        card.members = tuple(Member(id=one.id, namespace=one.namespace, name=one.name) for one in sorted(members))
        failed = sum(
            any(entry.state == "FAILED" for entry in self.contents.entries[member.id].values()) for member in members
        )
        _set_subtitle(card, self.arrangement.headings[group_id].place, f"{failed:,} failed" if failed else "")
        return card

    def _subject_card(self, subject: Subject) -> Card:
        card = self._blank_card(subject.id, subject.namespace, subject.name, [subject])
        card.kind, card.group = subject.kind, self.arrangement.frame_of(subject.id) or None
        card.focus = self.contents.focus is not None and self.contents.focus.card == subject.id
        if subject.kind == "service":
            return self._service_card(card)
        if subject.kind == "exposure":
            return self._exposure_card(card)
        slots = geometry.rows_within(self.arrangement.place(card.id).height)
        own_slots = slots - column_lines(self.notes, card.id)
        shown = self._add_rows(card, own_slots - (card.id in self.contents.earlier_loads))
        place = self.arrangement.headings[subject.id].place
        if subject.kind == "dataset":
            main = self.contents.main_entry(card.id)
            _describe_dataset(card, main.version, place)
            self._add_lines(card, main, own_slots, slots)
        else:
            _describe_job(card, shown, place)
        if side := self.contents.card_marks.get(card.id):
            card.marks, card.tone = (*card.marks, side), _SIDE_TONES[side]
        card.marks += ("traced",) * (card.id in self.on_path)
        return card

    def _service_card(self, card: Card) -> Card:
        uses = [use for use in self.notes.uses if f"service:{use.service}" == card.id]
        verbs = {"write" if use.writes else "read" for use in uses}
        label = plural(sum(use.requests for use in uses), verbs.pop() if len(verbs) == 1 else "use")
        last = format_known_time(max(use.last for use in uses))
        card.shape, card.rows = "chamfered", [Row(id=card.id, y=geometry.FIRST_ROW_Y, time=last, label=label)]
        _set_subtitle(card, self.arrangement.headings[card.id].place, "")
        return card

    def _exposure_card(self, card: Card) -> Card:
        exposure = next(one for one in self.notes.exposures if one.id == card.id)
        owners = f"Owner: {', '.join(exposure.owners)}" if exposure.owners else "No owner reported"
        label = clip(printable(owners), card.width - 2 * geometry.PADDING, geometry.TEXT_SIZE)
        card.shape, card.rows = "chamfered", [Row(id=card.id, y=geometry.FIRST_ROW_Y, time=None, label=label)]
        _set_subtitle(card, joined("exposure", printable(exposure.type or "")), "")
        return card

    def _add_lines(self, card: Card, main: Entry, own_slots: int, slots: int) -> None:
        writer = LineWriter(card, self.notes)
        loads = self.contents.earlier_loads.get(card.id)
        # Under several rows, it would not be plain which of them the line speaks of.
        is_last = card.rows[-1].id == main.id
        if is_last and self.contents.view != "range":
            if writer.used + bool(loads) < own_slots:
                writer.add_period(main.id)
            if writer.used + bool(loads) < own_slots:
                writer.add_commit(card.rows[-1])
        if loads:
            is_open = not self.options.loads.isdisjoint((card.id, ALL_LOADS))
            count = loads.get(main.id) or max(loads.values())
            writer.add_loads(count, main.id in self.notes.partitions, card.id in self.contents.may_hold_more, is_open)
        writer.add_columns(self.on_path.get(card.id, {}), slots)

    def _add_rows(self, card: Card, slots: int) -> list[Entry]:
        entries = list(self.contents.entries[card.id].values())
        total = len(entries) + self.contents.unlisted.get(card.id, 0)
        if total > 1:
            lines = min(slots, ALL_ROWS + 1 if card.id in self.options.all_rows else USUAL_MAX_ROWS)
            count = lines if len(entries) == total <= lines else lines - 1
            entries = choose_entries(entries, count, lambda entry: self._distance(End(card.id, entry.id)))
        for number, entry in enumerate(entries):
            row = make_row(
                entry, geometry.row_y(number), card.width, card.kind == "job", self.contents.view, self.notes
            )
            row.focus = card.focus and (card.id, entry.id) == self.contents.focus
            card.rows.append(row)
        if more := total - len(entries):
            card.rows.append(Row(id=None, y=geometry.row_y(len(entries)), time=None, label=f"{more:,} more", more=more))
        card.height = geometry.box_height(len(card.rows))
        return entries


def _describe_dataset(card: Card, version: VersionFact | None, place: str) -> None:
    card.system = system_of(card.namespace)
    if version is None:
        card.marks = ("ghost",)
        _set_subtitle(card, place, "")
        return
    facts = (("dropped", version.dropped), ("view", version.is_view), ("stream", version.is_stream))
    card.marks = tuple(mark for mark, holds in facts if holds)
    size = "" if version.row_count is None else rows_text(version.row_count)
    _set_subtitle(card, place, card.marks[0] if card.marks else size)


def _describe_job(card: Card, shown: list[Entry], place: str) -> None:
    run = shown[-1].run
    integration = run.details.get("integration") if run else None
    card.system = printable(integration.lower()) if isinstance(integration, str) else ""
    if run:
        card.marks = ("placeholder",) * run.placeholder + ("stream",) * run.streaming
    system = place or card.system or printable(card.namespace)
    if len(card.rows) > 1:
        _set_subtitle(card, system, plural(sum(row.more or 1 for row in card.rows), "run"))
        return
    row = card.rows[0]
    card.shape, card.height, row.y = "pill", geometry.PILL_HEIGHT, geometry.PILL_HEIGHT // 2
    taken = text_width(SEPARATOR + joined(row.time and "00:00", row.note), geometry.TEXT_SIZE)
    room = card.width - geometry.PILL_TEXT_X - geometry.PILL_PADDING // 2 - taken
    card.subtitle = clip(system, int(room), geometry.TEXT_SIZE)


def _set_subtitle(card: Card, place: str, ending: str) -> None:
    room = card.width - 2 * geometry.PADDING - text_width(ending and SEPARATOR + ending, geometry.TEXT_SIZE)
    card.subtitle = joined(clip(place, int(room), geometry.TEXT_SIZE), ending)
