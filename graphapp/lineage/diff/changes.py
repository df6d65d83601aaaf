"""What a diff reports."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, get_args

import msgspec

from graphapp.lineage.diff.pairs import Pair

# At one distance, the likelier cause comes first.
Kind = Literal[
    "producer_changed",
    "sql_changed",
    "code_changed",
    "input_added",
    "input_removed",
    "input_not_refreshed",
    "column_added",
    "column_removed",
    "column_retyped",
    "column_mapping_changed",
    "volume_changed",
    "nulls_changed",
    "test_failed",
    "bad_data_upstream",
]
_RANKS = {kind: rank for rank, kind in enumerate(get_args(Kind))}
_OF_A_RUN = get_args(Kind)[: _RANKS["column_added"]]


class Line(NamedTuple):
    op: Literal["same", "removed", "added", "skipped"]  # the last stands for lines that an excerpt leaves out
    text: str


@dataclass(frozen=True)
class Change:
    kind: Kind
    node_id: str  # the `to` side's version, or its run if that made none
    from_node_id: str
    summary: str
    badge: str
    before: Any
    after: Any
    distance: int  # runs between it and the focus, by the longest way
    dataset_ids: tuple[str, ...]  # plain ids, of the cards to badge
    job_id: str | None
    input_id: str | None = None
    column: str | None = None
    lines: tuple[Line, ...] | None = None  # for SQL and source code
    columns: tuple[str, ...] | None = None  # for SQL, those whose logic changed. None if it may bear on all


def change_at(pair: Pair, kind: Kind, summary: str, badge: str, before: Any, after: Any, **more: Any) -> Change:
    return Change(
        kind=kind,
        node_id=pair.after.node_id,
        from_node_id=pair.before.node_id,
        summary=" ".join(summary.splitlines()),
        badge=badge,
        before=before,
        after=after,
        distance=pair.distance,
        dataset_ids=tuple(dataset.id for dataset in pair.after.datasets),
        job_id=pair.after.run.job.id if pair.after.run else None,
        **more,
    )


def in_order(changes: Iterable[Change]) -> list[Change]:
    """Furthest upstream first. A change met by several ways, or in several outputs of one run, is listed once."""
    listed: dict[bytes, Change] = {}
    for change in sorted(changes, key=_place):
        subject = change.job_id if change.kind in _OF_A_RUN else change.dataset_ids
        what = (change.kind, subject, change.input_id, change.column, change.before, change.after)
        key = msgspec.json.encode(what)
        first = listed.get(key, change)
        both = None if first.columns is None or change.columns is None else first.columns + change.columns
        listed[key] = replace(
            first,
            dataset_ids=tuple(dict.fromkeys(first.dataset_ids + change.dataset_ids)),
            columns=both and tuple(dict.fromkeys(both)),
        )
    return list(listed.values())


def _place(change: Change) -> tuple[Any, ...]:
    return -change.distance, change.node_id, _RANKS[change.kind], change.summary, change.from_node_id
