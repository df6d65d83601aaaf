"""The question of a laid-out graph."""

from dataclasses import replace
from itertools import zip_longest
from typing import Any

from rest_framework import serializers

from graphapp.lineage.diff import Point
from graphapp.lineage.graph.build import build_graph
from graphapp.lineage.graph.model import Question
from graphapp.lineage.graph.walk import SIDES
from graphapp.lineage.node_ids import Focus, resolve
from graphapp.queries.exports import ExportQuery
from graphapp.queries.params import MOST_NODES, LineageQuery, TextField, TimeField, WordField
from graphapp.render.cards.contents import Contents
from graphapp.render.cards.lookups import look_up
from graphapp.render.cards.options import Column, ColumnWindow, Extras, Options
from graphapp.render.draw import draw
from graphapp.render.formats import FORMATS
from graphapp.render.formats.tree import tree_lines
from graphapp.render.picture import Picture
from graphapp.render.services.in_lineage import find_uses
from graphapp.store.history import History

MOST_PATTERNS = 50
DEFAULT_BASELINE = "previous"
TREE = "tree"


def _repeated(help_text: str, **limits: Any) -> serializers.ListField:
    return serializers.ListField(child=TextField(allow_null=True), required=False, help_text=help_text, **limits)


class PictureQuery(ExportQuery, LineageQuery):
    format = WordField([*FORMATS, TREE], default="json", help_text="`tree` is text, as for a terminal")
    fanOut = serializers.IntegerField(
        required=False, min_value=1, max_value=MOST_NODES, help_text="Take at most this many jobs beside a dataset"
    )
    reveal = _repeated("Jobs to take in spite of `fanOut`")
    expandUpstream = _repeated("Datasets to go one step further upstream from, whatever the depth")
    expandDownstream = _repeated("Datasets to go one step further downstream from, whatever the depth")
    allRows = _repeated("Cards that show up to 200 rows")
    timeline = TextField(required=False, help_text="A dataset that the focus failed to write: keep to its layout")
    group = WordField(["none", "namespace", "schema", "parent"], default="none")
    folded = serializers.BooleanField(default=False, help_text="Fold every group")
    fold = _repeated("Groups to fold")
    unfold = _repeated("Groups to leave unfolded")
    hideRuns = serializers.BooleanField(default=False, help_text="Show datasets alone")
    onlyNamespace = _repeated("Show only the datasets and jobs of these namespaces")
    hide = _repeated("Glob patterns of datasets to hide. Paths through them stay", max_length=MOST_PATTERNS)
    columns = _repeated("Datasets to unfold into their columns, or `all`")
    columnFilter = _repeated("The nth is text that the columns of the nth of `columns` must contain")
    columnOffset = _repeated("The nth is how many columns of the nth of `columns` to skip")
    trace = TextField(required=False, help_text="With `traceField`: the plain id of a dataset")
    traceField = TextField(required=False, help_text="The column of `trace` whose path to show")
    compare = TextField(required=False, help_text="`previous`, or a node id: mark what differs upstream")
    compareAt = TimeField(required=False, help_text="Compare with the focus, or with `compare`, as of this time")
    impact = serializers.BooleanField(default=False, help_text="Mark what the focus reached")
    freshness = serializers.BooleanField(default=True, help_text="Mark stale datasets")
    services = serializers.BooleanField(default=False, help_text="Add the services that write and read the datasets")

    def validate_columnOffset(self, offsets: list[str | None]) -> list[int]:
        field = serializers.IntegerField(min_value=0)
        return [field.run_validation(offset or 0) for offset in offsets]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if bool(attrs.get("trace")) != bool(attrs.get("traceField")):
            raise serializers.ValidationError({"trace": "Give a dataset in `trace` and its column in `traceField`."})
        for parameter in ("columnFilter", "columnOffset"):
            if len(attrs.get(parameter, ())) > len(attrs.get("columns", ())):
                raise serializers.ValidationError({parameter: "Each goes with one of `columns`, and there are more."})
        return super().validate(attrs)

    def _values(self, parameter: str) -> frozenset[str]:
        return frozenset(filter(None, self.validated_data.get(parameter, ())))

    def question(self) -> Question:
        expand = frozenset((card, side) for side in SIDES for card in self._values(f"expand{side.capitalize()}"))
        fan_out = self.validated_data.get("fanOut")
        return replace(super().question(), fan_out=fan_out, reveal=self._values("reveal"), expand=expand)

    def text(self, history: History) -> str:
        if self.validated_data["format"] != TREE:
            return self.written(self.picture(history))
        focus, question = self.focus(history), self.question()
        graph = build_graph(history, focus, question)
        contents = Contents(graph)
        notes = look_up(history, focus, graph, contents, freshness=True)
        if self.validated_data["services"]:
            notes.uses = find_uses(history, focus, question, contents)
        return "\n".join(tree_lines(graph, question.sides, notes))

    def picture(self, history: History) -> Picture:
        given = self.validated_data
        options = Options(
            grouping=given["group"],
            folded=given["folded"],
            fold=self._values("fold"),
            unfold=self._values("unfold"),
            hide_runs=given["hideRuns"],
            namespaces=self._values("onlyNamespace"),
            hide=self._values("hide"),
            all_rows=self._values("allRows"),
            loads=self._values("loads"),
        )
        focus = self.focus(history)
        return draw(history, focus, self.question(), options, self._extras(history, focus))

    def _extras(self, history: History, focus: Focus) -> Extras:
        given = self.validated_data
        windows = zip_longest(*(given.get(name, ()) for name in ("columns", "columnFilter", "columnOffset")))
        other, at, baseline = given.get("compare"), given.get("compareAt"), None
        if other and other != DEFAULT_BASELINE:
            baseline = Point(resolve(history, other, at=at), at)
        elif at is not None:
            baseline = Point(focus.plain(), at)
        return Extras(
            columns={card: ColumnWindow(text or "", offset or 0) for card, text, offset in windows if card},
            trace=Column(given["trace"], given["traceField"]) if given.get("trace") else None,
            compare=bool(other or baseline),
            baseline=baseline,
            impact=given["impact"],
            freshness=given["freshness"],
            services=given["services"],
            timeline=resolve(history, given["timeline"]) if focus.runs and given.get("timeline") else None,
        )
