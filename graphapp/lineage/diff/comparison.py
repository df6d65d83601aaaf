"""Answer a diff."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from graphapp.lineage.diff.baseline import Point, Reason, pinned, required_baseline
from graphapp.lineage.diff.by_column import reaching_column, with_changed_columns
from graphapp.lineage.diff.changes import Change, in_order
from graphapp.lineage.diff.columns import column_changes, schemas_of
from graphapp.lineage.diff.gaps import may_stand_in_for_pruned, something_is_hidden, something_is_pruned
from graphapp.lineage.diff.mappings import mapping_changes
from graphapp.lineage.diff.pairing import Pairing, walk_together
from graphapp.lineage.diff.producers import making_changes
from graphapp.lineage.diff.quality import failed_tests, volume_changes
from graphapp.lineage.diff.unrefreshed_inputs import unrefreshed_inputs
from graphapp.lineage.graph.model import DEFAULT_DEPTH, DEFAULT_MAX_NODES
from graphapp.store.history import History
from graphapp.store.security.reader_scope import reader_scope


@dataclass(frozen=True)
class DiffQuestion:
    after: Point
    before: Point | None = None  # by default, see default_baseline
    depth: int = DEFAULT_DEPTH
    max_nodes: int = DEFAULT_MAX_NODES
    field: str | None = None  # keep to what can reach this column of `after`


@dataclass(frozen=True)
class Diff:
    before: Point  # each focus is a version or a run
    after: Point
    reason: Reason  # why `before` is what it is
    changes: list[Change]
    truncated: bool  # the node cap left something uncompared
    beyond_depth: bool  # the depth did
    hidden: bool = False  # the limits of the reader's rights did
    pruned: bool = False  # a prune did
    left_out: int = 0  # changes that cannot reach the column asked about

    @property
    def gaps(self) -> list[str]:
        """A sentence for each reason why something was not compared."""
        reasons = {
            "History was cut by a prune, and what it removed was not compared.": self.pruned,
            "Part of what lies upstream is hidden from you, and was not compared.": self.hidden,
            "The node cap left part of the graph uncompared.": self.truncated,
            "The depth left part of the graph uncompared.": self.beyond_depth,
        }
        return [sentence for sentence, holds in reasons.items() if holds]


def ends_of(history: History, question: DiffQuestion) -> tuple[Point, Point, Reason]:
    """Raises NotFound if one has nothing at its time, and NoBaseline if nothing came before."""
    after = pinned(history, question.after)
    if question.before and question.before.at is not None and after.at is None and question.after.focus.is_plain:
        # "Then against now" looks through a view now, and not as it was when it was defined.
        after = after._replace(at=reader_scope().last_activity(history.as_of(None)))
    if question.before:
        return pinned(history, question.before), after, "given"
    focus, reason = required_baseline(history, after)
    return Point(focus), after, reason


def possible_causes(pairing: Pairing, *, with_volumes: bool) -> list[Change]:
    """Those of its changes that are to how something is made or to a schema, and if wanted to rows and nulls."""
    history, datasets = pairing.history, [pair for pair in pairing.pairs if pair.is_dataset]
    schemas = schemas_of(history, datasets)

    def changes() -> Iterator[Change]:
        yield from making_changes(history, pairing.pairs, pairing.extras)
        for pair, columns in schemas.items():
            yield from column_changes(pair, *columns)
        yield from volume_changes(datasets) if with_volumes else ()

    # Mostly there are none, and then no distance is needed.
    if not any(changes()):
        return []
    pairing.measure()
    return in_order(changes())


def find_changes(history: History, question: DiffQuestion) -> Diff:
    """Compare two points. Raises as `ends_of` does."""
    before, after, reason = ends_of(history, question)
    pairing = Pairing(history, (before, after), question.max_nodes)
    walk_together(history, [pairing], question.depth)
    pairing.measure()
    pairs = pairing.pairs
    datasets = [pair for pair in pairs if pair.is_dataset]
    schemas = schemas_of(history, datasets)
    changes = chain(
        with_changed_columns(history, pairs, making_changes(history, pairs, pairing.extras)),
        unrefreshed_inputs(history, pairs, pairing.extras),
        *(column_changes(pair, *columns) for pair, columns in schemas.items()),
        mapping_changes(history, pairs, schemas),
        volume_changes(datasets),
        failed_tests(history, datasets),
    )
    found = list(changes)
    every = in_order(found)
    ordered = every if question.field is None else in_order(reaching_column(history, pairs, found, question.field))
    hidden = something_is_hidden(history, pairs, pairing.extras)
    pruned = something_is_pruned(history, pairs, (before, after), question.max_nodes) or any(
        may_stand_in_for_pruned(*searched) for searched in _found_by_time(question, before, after)
    )
    left_out = len(every) - len(ordered)
    return Diff(before, after, reason, ordered, pairing.truncated, pairing.beyond_depth, hidden, pruned, left_out)


def _found_by_time(question: DiffQuestion, before: Point, after: Point) -> Iterator[tuple[Point, int | None]]:
    """The ends that the question did not name, each with the time before which it was looked for."""
    for asked, found in ((question.before, before), (question.after, after)):
        if asked is None:
            yield found, after.focus.version.time if after.focus.version else None
        elif asked.focus.is_plain and asked.at is not None:
            yield found, asked.at
