"""The services that write a lineage graph's datasets, and read its results."""

from collections.abc import Iterable, Iterator

from graphapp.access.caller import current_caller
from graphapp.entities.data_use import data_users, data_uses
from graphapp.entities.ids import EntityRef
from graphapp.entities.rows import TimeRange
from graphapp.entities.service_names import ServiceNames
from graphapp.entities.tables import span_extent
from graphapp.lineage.graph.model import Question
from graphapp.lineage.node_ids import Focus
from graphapp.models.db import sql
from graphapp.render.cards.contents import Contents, End, Entry, Subject, Topology
from graphapp.render.cards.notes import Notes, Remark, ServiceUse
from graphapp.render.picture import Tone
from graphapp.render.services.identity import card_id, name_of
from graphapp.store.datasets.versions import next_versions
from graphapp.store.facts import DatasetRef, Edge
from graphapp.store.history import History
from graphapp.util.times import DAY

_USE = Edge(provenance="trace", confidence=0.8)  # type: ignore[arg-type]  # only pictures hold such an edge


def find_uses(history: History, focus: Focus, question: Question, contents: Contents) -> list[ServiceUse]:
    """A version is read while it is current. All else is sought in the range, or in the day up to the moment."""
    extent = span_extent(history, current_caller())
    if extent is None:
        return []
    lately = _lately(focus, question, contents, extent)
    ends = [End(card, entry) for card in contents.datasets for entry in contents.entries.get(card, ())]
    asked: dict[tuple[int, TimeRange, bool], list[End]] = {}
    if "upstream" in question.sides:
        for card in contents.datasets:
            main = End(card, contents.main_entry(card).id)
            asked.setdefault((contents.datasets[card].key, lately, True), []).append(main)
    if "downstream" in question.sides:
        for end, during in _read_during(history, contents, ends, lately):
            asked.setdefault((contents.datasets[end.card].key, during, False), []).append(end)
    found = [
        ServiceUse(use.service_id, *end, use.writes, use.request_count, use.last_at)
        for use in data_uses(history, current_caller(), {key[:2] for key in asked}, by_minute=False)
        for end in asked.get((use.dataset_key, use.range, use.writes), ())
    ]
    return sorted(found)


def _lately(focus: Focus, question: Question, contents: Contents, extent: TimeRange) -> TimeRange:
    if contents.view == "range":
        start, end = question.start, question.end
        return TimeRange(sql.BEFORE_ALL if start is None else start, sql.AFTER_ALL if end is None else end)
    moment = contents.at
    if moment is None and contents.view == "version":
        moment = focus.runs[0].until if focus.runs else focus.version.time if focus.version else None
    moment = moment or extent.end
    return TimeRange(moment - DAY, moment)


def _read_during(
    history: History, contents: Contents, ends: list[End], lately: TimeRange
) -> Iterator[tuple[End, TimeRange]]:
    """Results only: what else reads a source table has nothing to do with this graph."""
    made = {destination.card for _, destination in contents.edges} | {contents.focus and contents.focus.card}
    dated = {}
    for end in ends:
        entry = contents.entries[end.card][end.entry]
        if entry.unwritten or entry.baseline or not (end.card in made or (entry.version and entry.version.run_row)):
            continue
        if contents.view == "version" and entry.version and entry.version.time:
            dated[end] = entry.version
        else:
            yield end, lately
    for (end, version), following in zip(dated.items(), next_versions(history, list(dated.values())), strict=True):
        until = following.time - 1 if following and following.time else sql.AFTER_ALL
        yield end, TimeRange(version.time or 0, until if contents.at is None else min(until, contents.at))


def add_services(contents: Contents, uses: Iterable[ServiceUse]) -> None:
    names = ServiceNames()
    for use in uses:
        subject = _subject(use.service, names)
        contents.subjects[subject.id] = subject
        contents.entries[subject.id] = {subject.id: Entry(subject.id)}
        service, dataset = End(subject.id, subject.id), End(use.card, use.entry)
        contents.edges[(service, dataset) if use.writes else (dataset, service)] = _USE


def mark_exposed(contents: Contents, notes: Notes) -> None:
    """Adds to the marks of an impact the services that read what it reached."""
    if contents.view == "version":
        reached = {*notes.fates, contents.focus and contents.focus.entry}
        readers = [use for use in notes.uses if use.entry in reached]
        words: tuple[str, str, Tone] = ("read it", "It read an affected version while that was current", "bad")
    else:
        reached = {*(card for remark in notes.impact for card in remark.cards), contents.focus and contents.focus.card}
        readers = [use for use in notes.uses if use.card in reached]
        words = ("depends on it", "It reads what depends on the focus", "warn")
    notes.impact.append(Remark("impact", *words, tuple(_card_of(use.service) for use in readers if not use.writes)))


def with_services(history: History, union: Topology, datasets: Iterable[DatasetRef], question: Question) -> Topology:
    """Keeps a place for every service that some stop of the slider may show."""
    if span_extent(history, current_caller()) is None:
        return union
    cards = {dataset.key: dataset.id for dataset in datasets}
    subjects, edges, names = set(union.subjects), set(union.edges), ServiceNames()
    for service, key, writes in data_users(history, current_caller(), cards):
        if ("upstream" if writes else "downstream") in question.sides:
            subject = _subject(service, names)
            subjects.add(subject)
            edges.add((subject.id, cards[key]) if writes else (cards[key], subject.id))
    return Topology(frozenset(subjects), frozenset(edges), union.focus)


def _card_of(service_id: str) -> str:
    return card_id(EntityRef("service", service_id))


def _subject(service_id: str, names: ServiceNames) -> Subject:
    return Subject(_card_of(service_id), "service", *name_of(EntityRef("service", service_id), names))
