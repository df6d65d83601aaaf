"""From a question about the whole estate to a picture."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from graphapp.lineage.catalog.labels import NO_LABELS, labelled, labels_of
from graphapp.lineage.estate.standing import Colour, activity, standings
from graphapp.lineage.estate.wiring import Wiring, estate_at
from graphapp.lineage.graph.hidden_marks import hidden_sides
from graphapp.lineage.graph.model import SIDES, DatasetNode
from graphapp.lineage.incidents.health import incident_spread
from graphapp.render import geometry
from graphapp.render.cards.badges import add_badges
from graphapp.render.cards.lookups import hidden_remark
from graphapp.render.cards.notes import Remark
from graphapp.render.map.colours import SHADES
from graphapp.render.map.comparing import MapComparison
from graphapp.render.map.opening import Opening
from graphapp.render.map.placing import CARD_HEIGHT, Pair, Placing, links_between, place
from graphapp.render.map.tree import Group, Grouping, Tree
from graphapp.render.moments import last_event, time_moment
from graphapp.render.picture import Card, Counts, Frame, LegendEntry, Link, MapPicture, Row, Share
from graphapp.render.text_width import clip, printable
from graphapp.render.wording import joined
from graphapp.store.datasets.versions import current_versions
from graphapp.store.facts import DatasetRef, VersionFact
from graphapp.store.history import History
from graphapp.store.security.hidden_edges import runs_with_hidden_datasets
from graphapp.util.text import plural
from graphapp.util.times import format_known_time

DEFAULT_MAX_CARDS = 1000
_SHORT_ID = 8
_METER_Y = CARD_HEIGHT - 8
_NARROWEST_SHARE = 4


@dataclass(frozen=True)
class MapQuestion:
    at: int | None = None
    grouping: Grouping = "system"
    colour: Colour = "health"
    open: frozenset[str] = frozenset()
    close: frozenset[str] = frozenset()
    shown: DatasetRef | None = None  # its groups open, whatever else is asked
    incident: str | None = None
    compare_at: int | None = None
    max_cards: int = DEFAULT_MAX_CARDS


def draw_map(history: History, question: MapQuestion) -> MapPicture:
    at = question.at
    present = estate_at(history, at if at is not None and at > history.as_of(None) else None)
    estate = present if at is None else estate_at(history, at)
    tree = _tree_of(history, present.wiring, question.grouping)
    spread = incident_spread(history, question.incident, at) if question.incident else []
    reached = [span.dataset_key for span in sorted(spread, key=lambda span: (span.start, span.dataset_key))]
    opening = Opening(tree, question.close, question.max_cards)
    opening.open_at_a_glance()
    opening.open_towards(reached)
    opening.open_as_asked(question.open, question.shown.key if question.shown else None)
    placing = place(present.wiring, tree, frozenset(opening.groups))
    sizes, links = _contents(placing, estate.wiring)
    compared = None
    if question.compare_at is not None:
        before = estate_at(history, question.compare_at).wiring
        compared = MapComparison(placing, before, estate.wiring, question.compare_at)
    indexes = sorted(sizes.keys() | (compared.cards if compared else ()), key=placing.places.__getitem__)
    cards = {index: _card(placing, index, sizes[index]) for index in indexes}
    datasets = {index: one for index in indexes if isinstance(one := placing.subjects[index], DatasetRef)}
    versions = current_versions(history, list(datasets.values()), at)
    _add_versions(cards, datasets, versions)

    def counted(standing: Mapping[int, str]) -> dict[int, Counter[str]]:
        if estate.wiring is not placing.wiring:
            standing = {key: word for key, word in standing.items() if key in estate.wiring}
        return _by_card(placing, standing)

    standing = counted(standings(history, estate, question.colour, at))
    remarks = [*(compared.remarks(cards) if compared else ()), *_hidden(datasets, versions)]
    if question.incident:
        remarks += _light_spread(cards, counted(dict.fromkeys(reached, "")), datasets)
    if not (compared or question.incident):
        remarks = _colour(cards, sizes, standing, question.colour, datasets) + remarks
    if at is not None:
        for index in counted(activity(at)):
            cards[index].marks += ("active",)
    add_badges(remarks, {card.id: card for card in cards.values()})
    edges = _edges(placing, links, compared, {index: number for number, index in enumerate(indexes)})
    for edge in edges if question.incident else ():
        if all("reached" in cards[indexes[end]].marks for end in (edge.origin, edge.destination)):
            edge.marks += ("reached",)
    totals = sum(standing.values(), Counter[str]())
    totals[""] = sizes.total() - totals.total()
    moment = time_moment(history, at)
    return MapPicture(
        view="map",
        focus="",
        moment=moment,
        last_event=last_event(history, at),
        caption=joined(plural(sizes.total(), "dataset"), f"by {question.grouping}", moment),
        layout_key=placing.key,
        stable=True,
        width=placing.layout.width,
        height=placing.layout.height,
        truncated=opening.truncated,
        hidden=any(remark.kind == "hidden" for remark in remarks),
        counts=Counts(
            **dict.fromkeys(Counts.__struct_fields__, 0)
            | {"datasets": sizes.total(), "folded": sum(size for index, size in sizes.items() if index not in datasets)}
        ),
        cards=list(cards.values()),
        edges=edges,
        frames=_frames(placing, {placing.frame_of[index] for index in indexes}),
        groups=[],
        namespaces=[],
        comparison=compared.summary(cards) if compared else None,
        legend=[
            LegendEntry(
                standing=one.standing or one.word or "idle", text=one.meaning, tone=one.tone, count=totals[one.standing]
            )
            for one in SHADES[question.colour]
        ],
        reached=len(estate.wiring.keys() & set(reached)) if question.incident else None,
    )


def _tree_of(history: History, wiring: Wiring, grouping: Grouping) -> Tree:
    if grouping == "system":
        return _tree(wiring, grouping, ())
    # Most datasets have an owner, so the index would not narrow those down.
    found = labels_of(history, "dataset", wiring) if grouping == "owner" else labelled(history, "dataset", grouping)
    return _tree(wiring, grouping, tuple(found.get(key, NO_LABELS).of(grouping) for key in wiring))


@lru_cache(maxsize=8)
def _tree(wiring: Wiring, grouping: Grouping, labels: tuple[tuple[str, ...], ...]) -> Tree:
    """`labels` are in the wiring's order."""
    return Tree(wiring, grouping, dict(zip(wiring, labels, strict=False)))


@lru_cache(maxsize=16)
def _contents(placing: Placing, wiring: Wiring) -> tuple[Counter[int], Counter[Pair]]:
    """How many datasets each card holds at a time, and how many edges join each two."""
    sizes = Counter(map(placing.card_of.__getitem__, wiring.keys() & placing.card_of.keys()))
    return sizes, placing.links if wiring is placing.wiring else links_between(placing, wiring)


def _by_card(placing: Placing, standing: Mapping[int, str]) -> dict[int, Counter[str]]:
    found: dict[int, Counter[str]] = defaultdict(Counter)
    for (card, word), count in Counter(zip(map(placing.card_of.get, standing), standing.values(), strict=True)).items():
        if card is not None:
            found[card][word] = count
    return found


def _card(placing: Placing, index: int, size: int) -> Card:
    subject, heading, (x, y, width, _) = placing.subjects[index], placing.headings[index], placing.places[index]
    is_group = isinstance(subject, Group)
    return Card(
        id=subject.id,
        kind="group" if is_group else "dataset",
        shape="box",
        x=x,
        y=y,
        width=width,
        height=CARD_HEIGHT,
        namespace=_path_text(placing.frame_of[index]) if isinstance(subject, Group) else subject.namespace,
        name=subject.name,
        title=heading.title,
        subtitle=clip(heading.place, width - 2 * geometry.PADDING, geometry.TEXT_SIZE),
        rows=[Row(id=subject.id, y=geometry.FIRST_ROW_Y - 3 * is_group, time=None, label=plural(size, "dataset"))],
        group=placing.frame_of[index].id or None,
    )


def _add_versions(cards: dict[int, Card], datasets: dict[int, DatasetRef], versions: Mapping[int, VersionFact]) -> None:
    for index, dataset in datasets.items():
        (row,), version = cards[index].rows, versions.get(dataset.key)
        if version is None or version.time is None:
            row.label = "no write reported"
            continue
        row.id, row.label, row.time = version.id, f"@{version.uuid[:_SHORT_ID]}", format_known_time(version.time)
        row.row_count = version.row_count
        cards[index].marks += ("dropped",) * version.dropped


def _colour(
    cards: dict[int, Card],
    sizes: Counter[int],
    standing: dict[int, Counter[str]],
    colour: Colour,
    datasets: Mapping[int, object],
) -> list[Remark]:
    remarks = []
    for index, card in cards.items():
        counts = Counter(standing.get(index, ()))
        counts[""] = sizes[index] - counts.total()
        shades = [shade for shade in SHADES[colour] if counts[shade.standing]]
        card.tone = shades[0].tone
        for shade in (shade for shade in shades if shade.standing and shade.word):
            text = shade.word if index in datasets else f"{counts[shade.standing]:,} {shade.word}"
            remarks.append(Remark(shade.standing, text, shade.meaning, shade.tone, (card.id,)))
        if index not in datasets:
            x, spare = geometry.PADDING, card.width - 2 * geometry.PADDING - _NARROWEST_SHARE * len(shades)
            for shade in shades:
                width = _NARROWEST_SHARE + spare * counts[shade.standing] // sizes[index]
                card.shares += (Share(x=x, y=_METER_Y, width=width, tone=shade.tone, count=counts[shade.standing]),)
                x += width
    return remarks


def _light_spread(
    cards: dict[int, Card], reached: dict[int, Counter[str]], datasets: Mapping[int, object]
) -> list[Remark]:
    for index in reached:
        cards[index].marks += ("reached",)
    return [
        Remark(
            "incident",
            "reached" if index in datasets else f"{counts.total():,} reached",
            "The incident reached it",
            "bad",
            (cards[index].id,),
        )
        for index, counts in reached.items()
    ]


def _hidden(datasets: dict[int, DatasetRef], versions: Mapping[int, VersionFact]) -> list[Remark]:
    """The map has no card for a job, so what one reads unseen is marked on what it wrote."""
    sides = hidden_sides([DatasetNode(one.id, one) for one in datasets.values()], SIDES, versioned=False)
    runs = runs_with_hidden_datasets((one.run_row for one in versions.values() if one.run_row), writes=False)
    for version in (version for version in versions.values() if version.run_row in runs):
        sides[version.dataset.id] = list(dict.fromkeys(["upstream", *sides.get(version.dataset.id, ())]))
    return [hidden_remark(own, (card,)) for card, own in sides.items()]


def _edges(
    placing: Placing, links: Counter[Pair], compared: MapComparison | None, drawn_at: dict[int, int]
) -> list[Link]:
    edges = []
    for pair in links.keys() | (compared.edge_marks.keys() if compared else ()):
        is_bundle = any(isinstance(placing.subjects[end], Group) for end in pair)
        marks = ["bundle"] * is_bundle + ["shared"] * placing.is_shared(*pair) + ["dense"] * placing.is_dense(*pair)
        marks += compared.edge_marks.get(pair, ()) if compared else ()
        origin, destination = map(drawn_at.__getitem__, pair)
        edges.append(
            Link(
                origin=origin,
                destination=destination,
                path=placing.path(*pair),
                count=links[pair] or 1,
                marks=tuple(marks),
            )
        )
    return sorted(edges, key=lambda edge: (edge.origin, edge.destination))


def _frames(placing: Placing, in_use: set[Group]) -> list[Frame]:
    return [
        Frame(
            id=group.id,
            title=clip(
                printable(_frame_title(group)), width - 3 * geometry.FRAME_PADDING, geometry.PILL_TITLE_SIZE, bold=True
            ),
            x=x,
            y=y,
            width=width,
            height=height,
            within=tuple(outer.id for outer in group.ancestry()[:-1]),
        )
        for group, (x, y, width, height) in placing.frames.items()
        if group in in_use
    ]


def _path_text(group: Group) -> str:
    return " / ".join(outer.name for outer in group.ancestry())


def _frame_title(group: Group) -> str:
    """A system's host is long, and its kind says more."""
    outermost, *_ = group.ancestry()
    if outermost.kind in ("owner", "tag"):
        return _path_text(group)
    host, _, rest = _path_text(group).partition(" / ")
    return joined(*dict.fromkeys([outermost.kind, rest or host]))
