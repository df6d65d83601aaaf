"""Lays a baseline's upstream graph into a stop's contents, and turns a diff into badges."""

from dataclasses import replace

from graphapp.lineage.diff import Change, Diff, DiffQuestion, Point
from graphapp.lineage.errors import BadQuestion, NotFound
from graphapp.lineage.graph.build import build_graph
from graphapp.lineage.graph.model import DEFAULT_DEPTH, DEFAULT_MAX_NODES, Question
from graphapp.lineage.incidents.last_good import changes_since_good
from graphapp.lineage.node_ids import Focus
from graphapp.render.cards.contents import CardPair, Contents, End
from graphapp.render.cards.notes import Compared, Remark
from graphapp.render.picture import Tone
from graphapp.store.history import History

_ON_THE_JOB = {"sql_changed": "SQL changed", "code_changed": "code changed", "producer_changed": "new producer"}
_ON_THE_INPUT = {"input_added": "new input", "input_removed": "no longer read", "input_not_refreshed": "not refreshed"}
_TONES: dict[str, Tone] = {"input_added": "good", "input_removed": "bad", "test_failed": "bad"}


def compare_into(
    history: History, focus: Focus, baseline: Point | None, question: Question, contents: Contents
) -> Compared:
    if contents.view == "range":
        raise BadQuestion("A range cannot be compared. Leave out `compare`, or `from` and `to`.")
    # A cause matters even if it lies beyond what is drawn.
    reach = max(question.depth, DEFAULT_DEPTH), max(question.max_nodes, DEFAULT_MAX_NODES)
    try:
        diff = changes_since_good(history, DiffQuestion(Point(focus, question.at), baseline, *reach))
    except NotFound as error:
        return Compared(None, note=str(error))
    before, at = diff.before
    time = before.version.time if before.version else before.runs[0].start
    if contents.view == "time" and (at is not None or time is not None):
        before, at = before.plain(), at if at is not None else time if before.version else before.runs[0].until
    upstream = replace(question, direction="upstream", at=at, loads=frozenset())
    _merge(contents, Contents(build_graph(history, before, upstream)), diff)
    note = " ".join(diff.gaps)
    return Compared(diff.before.focus.id, time, diff.reason, [_remark(change) for change in diff.changes], note)


def _remark(change: Change) -> Remark:
    job = (change.job_id,) if change.job_id else ()
    tone = _TONES.get(change.kind, "warn")
    if change.kind in _ON_THE_JOB:
        return Remark(change.kind, _ON_THE_JOB[change.kind], change.summary, tone, job, change.dataset_ids)
    if change.kind in _ON_THE_INPUT and change.input_id:
        return Remark(change.kind, _ON_THE_INPUT[change.kind], change.summary, tone, (change.input_id,))
    return Remark(change.kind, change.badge, change.summary, tone, change.dataset_ids, job)


def _merge(after: Contents, before: Contents, diff: Diff) -> None:
    """Only what the diff reports is marked: a graph also differs where a fact is unknown, or the depth ends."""
    new_links: set[CardPair] = set()
    old_links: set[CardPair] = set()
    for change in diff.changes:
        if change.kind == "producer_changed":
            new_links.update((change.after, dataset) for dataset in change.dataset_ids)
            old_links.update((change.before, dataset) for dataset in change.dataset_ids)
        elif change.kind in ("input_added", "input_removed") and change.input_id and change.job_id:
            (new_links if change.kind == "input_added" else old_links).add((change.input_id, change.job_id))
    added_cards, added_edges = _only_in(after, before, new_links)
    removed_cards, removed_edges = _only_in(before, after, old_links)

    for card in removed_cards:
        after.subjects[card] = before.subjects[card]
        if card in before.datasets:
            after.datasets[card] = before.datasets[card]
        after.entries[card] = {key: entry._replace(baseline=True) for key, entry in before.entries[card].items()}
    for pair in removed_edges:
        if all(end.card in after.entries for end in pair):
            origin, destination = (_counterpart(after, end) for end in pair)
            after.edges.setdefault((origin, destination), before.edges[pair])
            after.edge_marks[origin, destination] = "removed"
    after.edge_marks |= dict.fromkeys(added_edges, "added")
    after.card_marks = dict.fromkeys(added_cards, "added") | dict.fromkeys(removed_cards, "removed")

    olds = {End(card, change.from_node_id) for change in diff.changes for card in _remark(change).cards}
    for card, key in sorted(olds | ({before.focus} if before.focus else set())):
        entry = before.entries.get(card, {}).get(key)
        if entry and card in after.entries and (entry.version or (after.focus and card == after.focus.card)):
            after.entries[card].setdefault(key, entry._replace(baseline=True))


def _counterpart(contents: Contents, end: End) -> End:
    return end if end.entry in contents.entries[end.card] else End(end.card, contents.main_entry(end.card).id)


def _only_in(one: Contents, other: Contents, links: set[CardPair]) -> tuple[list[str], list[tuple[End, End]]]:
    """The edges of these links, and whatever lies upstream of them that the other side lacks."""
    into: dict[str, list[tuple[End, End]]] = {}
    for pair in one.edges:
        into.setdefault(pair[1].card, []).append(pair)
    edges = [pair for pair in one.edges if (pair[0].card, pair[1].card) in links]
    cards: dict[str, None] = {}
    for origin, _ in edges:
        if origin.card not in other.subjects and origin.card not in cards:
            cards[origin.card] = None
            edges += into.get(origin.card, ())
    return list(cards), edges
