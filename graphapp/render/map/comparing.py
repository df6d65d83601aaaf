"""What was added, removed or rewired between two times, as marks on the map."""

from collections import Counter, defaultdict

from graphapp.lineage.estate.wiring import Wiring, compare
from graphapp.render.cards.notes import Remark
from graphapp.render.map.placing import Pair, Placing
from graphapp.render.picture import Card, ChangeEntry, Comparison, Tone
from graphapp.render.text_width import printable
from graphapp.util.text import plural
from graphapp.util.times import format_time

MOST_LISTED = 200
_NAMED = 3
_TONES: dict[str, Tone] = {"removed": "bad", "rewired": "warn", "added": "good"}


class MapComparison:
    def __init__(self, placing: Placing, before: Wiring, after: Wiring, time: int) -> None:
        self._placing, self._before, self._after, self._time = placing, before, after, time
        found = compare(before, after)._asdict()
        self._changes = [(kind, key) for kind in _TONES for key in found[kind] & placing.card_of.keys()]
        self._counts = Counter((kind, placing.card_of[key]) for kind, key in self._changes)
        self.edge_marks: dict[Pair, list[str]] = defaultdict(list)
        for mark, pair in sorted({edge for _, key in self._changes for edge in self._changed_edges(key)}):
            self.edge_marks[pair].append(mark)
        self.cards = {card for _, card in self._counts} | {card for pair in self.edge_marks for card in pair}

    def _inputs(self, key: int) -> tuple[set[int], set[int]]:
        """Those that were added, and those that were removed."""
        old, new = (
            wiring.keys() & wiring[key].inputs if key in wiring else set() for wiring in (self._before, self._after)
        )
        return new - old, old - new

    def _changed_edges(self, key: int) -> list[tuple[str, Pair]]:
        card_of = self._placing.card_of
        return [
            (mark, (card_of[source], card_of[key]))
            for mark, sources in zip(("added", "removed"), self._inputs(key), strict=True)
            for source in sources
            if card_of.get(source, card_of[key]) != card_of[key]
        ]

    def remarks(self, cards: dict[int, Card]) -> list[Remark]:
        remarks = []
        for (kind, index), count in self._counts.items():
            card = cards[index]
            text = kind if card.kind == "dataset" else f"{count:,} {kind}"
            card.marks += (kind,) * (card.kind == "dataset")
            remarks.append(Remark(kind, text, f"{plural(count, 'dataset')} {kind}", _TONES[kind], (card.id,)))
        return remarks

    def summary(self, cards: dict[int, Card]) -> Comparison:
        def dataset_of(key: int) -> tuple[str, str]:
            dataset = (self._after.get(key) or self._before[key]).dataset
            return printable(dataset.name), dataset.id

        def named(keys: set[int]) -> str:
            names = sorted(dataset_of(key)[0] for key in keys)
            return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)

        changes = []
        for kind, key in sorted(self._changes, key=lambda one: (list(_TONES).index(one[0]), dataset_of(one[1])))[
            :MOST_LISTED
        ]:
            name, node_id = dataset_of(key)
            sides = zip(("now reads", "no longer reads"), self._inputs(key), strict=True)
            how = (
                ", and ".join(f"{verb} {named(keys)}" for verb, keys in sides if keys)
                if kind == "rewired"
                else f"was {kind}"
            )
            card = cards[self._placing.card_of[key]].id
            changes.append(ChangeEntry(kind=kind, summary=f"{name} {how}", cards=[card], dataset=node_id))
        totals = Counter(kind for kind, _ in self._changes)
        note = ", ".join(f"{totals[kind]:,} {kind}" for kind in reversed(_TONES)) + "."
        return Comparison(baseline=format_time(self._time), time=format_time(self._time), changes=changes, note=note)
