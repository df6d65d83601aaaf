"""The question of what changed, and its reply."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType, field
from rest_framework import serializers

from graphapp.lineage import diff
from graphapp.lineage.columns.field_ids import column_of
from graphapp.lineage.diff.baseline import Reason
from graphapp.lineage.diff.excerpts import changed_lines, narrowed
from graphapp.lineage.incidents.last_good import changes_since_good
from graphapp.lineage.node_ids import resolve
from graphapp.queries.params import LineageQuery, TextField, TimeField, WordField
from graphapp.queries.shapes.common import Hidden, Shape, Time
from graphapp.store.history import History
from graphapp.util.times import format_known_time

_CLIPPED = "Long texts are clipped to their changed lines. `lineage-viewer diff` prints every changed line."
# In characters. A change is sent whole if its texts fit the first, and the reply's texts so far the second.
_WHOLE_CHANGE, _WHOLE_REPLY = 200_000, 1_000_000
_EXCERPT_LINES, _EXCERPT_WIDTH = 200, 500
_LINES_PAST_REPLY_LIMIT = 8
_PER_LINE = len('{"op":"same","text":""},')


class DiffQuery(serializers.Serializer):
    to = TextField(help_text="A node id. A plain one stands for its latest version or run by `toAt`")
    toAt = TimeField(required=False)
    fromAt = TimeField(required=False, help_text="Without `from`: compare with `to`'s dataset or job at this time")
    namespace = TextField(required=False, help_text="Says where to split ids that can be read in two ways")
    field = TextField(required=False, help_text="A column of `to`: leave out the changes that cannot reach it")
    baseline = WordField(
        ["last_good", "previous"], default="last_good", help_text="Without `from`: what a bad `to` is compared with"
    )
    whole = serializers.BooleanField(default=False, help_text="Clip no text, however long")

    def get_fields(self) -> dict[str, serializers.Field]:
        walk = LineageQuery().get_fields()
        baseline = TextField(required=False, help_text="A node id. By default, see `baseline`")
        return {"from": baseline, **super().get_fields(), "depth": walk["depth"], "maxNodes": walk["maxNodes"]}

    def question(self, history: History) -> diff.DiffQuestion:
        given = self.validated_data

        def point(side: str) -> diff.Point:
            at = given.get(f"{side}At")
            return diff.Point(resolve(history, given[side], namespace=given.get("namespace"), at=at), at)

        after, before = point("to"), None
        if "from" in given:
            before = point("from")
        elif "fromAt" in given:
            before = diff.Point(after.focus.plain(), given["fromAt"])
        column = column_of(history, after.focus.plain(), given["field"], after.at)[1] if "field" in given else None
        return diff.DiffQuestion(after, before, given["depth"], given["maxNodes"], column)

    def reply(self, history: History) -> "Diff":
        return Diff.of(
            changes_since_good(history, self.question(history), previous=self.validated_data["baseline"] == "previous"),
            self.validated_data["whole"],
        )


class DiffLine(Shape):
    op: Literal["same", "removed", "added", "skipped"]
    text: Annotated[str, Meta(description="For `skipped`, how many lines are left out")]


class DiffChange(Shape):
    kind: diff.Kind
    node_id: Annotated[str, Meta(description="The `to` side's version, or its run if that made none")]
    summary: str
    before: Any
    after: Any
    from_node_id: str
    distance: Annotated[int, Meta(description="Runs between the change and `to`, by the longest way")]
    badge: str
    dataset_ids: tuple[str, ...]
    job_id: str | None
    input_id: str | None
    column: str | None
    lines: list[DiffLine] | None
    columns: Annotated[tuple[str, ...] | None, Meta(description="Whose logic the SQL changed. Null: it may be any")]
    clipped: Annotated[bool, Meta(description="`lines` is an excerpt, and `before` and `after` are only the start")]

    @classmethod
    def all_of(cls, changes: list[diff.Change], whole: bool) -> Iterator["DiffChange"]:
        room = _WHOLE_REPLY
        for change in changes:
            most = max(min(_WHOLE_CHANGE, room), _LINES_PAST_REPLY_LIMIT * _EXCERPT_WIDTH)
            clipped = not whole and _size(change) > most
            if clipped:
                change = _excerpt(change, _EXCERPT_LINES if room > 0 else _LINES_PAST_REPLY_LIMIT)
            room -= _size(change)
            lines = None if change.lines is None else [DiffLine(op=op, text=text) for op, text in change.lines]
            yield cls(**{**vars(change), "lines": lines}, clipped=clipped)


def _size(change: diff.Change) -> int:
    if change.lines is None:
        return 0
    return len(change.before) + len(change.after) + sum(len(line.text) + _PER_LINE for line in change.lines)


def _excerpt(change: diff.Change, most_lines: int) -> diff.Change:
    lines = changed_lines(change.lines or ())
    shown = list(islice(narrowed(lines, _EXCERPT_WIDTH), most_lines))
    if len(lines) > most_lines:
        shown.append(diff.Line("skipped", "the rest"))
    return replace(change, before=change.before[:_EXCERPT_WIDTH], after=change.after[:_EXCERPT_WIDTH], lines=(*shown,))


class DiffSide(Shape):
    node_id: str
    plain_id: str
    time: Annotated[Time | None, Meta(description="The version's date, or the run's start")]
    at: Time | None

    @classmethod
    def of(cls, point: diff.Point) -> "DiffSide":
        focus = point.focus
        time = format_known_time(focus.version.time if focus.version else focus.runs[0].start)
        return cls(node_id=focus.id, plain_id=focus.subject.id, time=time, at=format_known_time(point.at))


class Diff(Shape, kw_only=True):
    changes: list[DiffChange]
    complete: Annotated[bool, Meta(description="If false, an empty `changes` does not show that nothing changed")]
    notices: Annotated[list[str], Meta(description="In words, what was not compared and what was left out")]
    from_: DiffSide = field(name="from")
    to: DiffSide
    baseline: Annotated[Reason, Meta(description="How `from` was chosen")]
    truncated: Annotated[bool, Meta(description="`maxNodes` left something uncompared")]
    beyond_depth: Annotated[bool, Meta(description="`depth` left something uncompared")]
    hidden: Hidden | UnsetType = UNSET
    pruned: Annotated[bool, Meta(description="A prune left something uncompared")] | UnsetType = UNSET
    left_out: Annotated[int, Meta(description="How many changes cannot reach `field`")] | UnsetType = UNSET

    @classmethod
    def of(cls, found: diff.Diff, whole: bool = False) -> "Diff":
        changes = list(DiffChange.all_of(found.changes, whole))
        clipped = [_CLIPPED] if any(change.clipped for change in changes) else []
        return cls(
            changes=changes,
            complete=not found.gaps,
            notices=found.gaps + clipped,
            from_=DiffSide.of(found.before),
            to=DiffSide.of(found.after),
            baseline=found.reason,
            truncated=found.truncated,
            beyond_depth=found.beyond_depth,
            hidden=found.hidden or UNSET,
            pruned=found.pruned or UNSET,
            left_out=found.left_out or UNSET,
        )
