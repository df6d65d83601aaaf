"""The question of impact."""

from rest_framework import serializers

from graphapp.entities.audience import find_audience
from graphapp.lineage.impact.assess import DEFAULT_MAX_AFFECTED, assess_impact
from graphapp.queries.params import MOST_NODES, FieldQuery, WordField
from graphapp.queries.shapes.impact import ImpactReply, impact_shape
from graphapp.store.history import History


class ImpactQuery(FieldQuery):
    depth = serializers.IntegerField(required=False, min_value=0, help_text="By default, however far it goes")
    maxNodes = serializers.IntegerField(default=DEFAULT_MAX_AFFECTED, min_value=1, max_value=MOST_NODES)
    format = WordField(["json", "csv"], default="json")

    def reply(self, history: History) -> ImpactReply:
        given = self.validated_data
        focus, field = self.focus_and_field(history)
        impact = assess_impact(history, focus, field, depth=given.get("depth"), max_nodes=given["maxNodes"])
        maker = history.runs([focus.version.run_row]).get(focus.version.run_row or 0) if focus.version else None
        origin = None if focus.is_plain else maker.job if maker else focus.job
        return impact_shape(impact, find_audience(history, focus, impact), origin)
