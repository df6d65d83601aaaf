"""The forms for a declared edge and for a declaration. What they leave unchecked, graphapp.entities refuses."""

import json
from typing import Any

from django import forms

from graphapp.entities.declarations import Declaration, add_declaration
from graphapp.entities.declared_edges import Revision, assert_edge
from graphapp.entities.ids import EntityRef
from graphapp.pages.filters import TimeField
from graphapp.util.times import format_known_time


def _text(label: str, example: str, suggestions: str | None = None, **options: Any) -> forms.CharField:
    attributes = {"placeholder": example and f"e.g. {example}", "autocomplete": "off", "spellcheck": "false"}
    widget = forms.TextInput(attributes | ({"list": suggestions} if suggestions else {}))
    return forms.CharField(label=label, widget=widget, **options)


class EdgeForm(forms.Form):
    src_type = _text("From type", "owner", "entity-types")
    src_id = _text("From id", "team:payments", strip=False)
    rel_type = _text("Relation", "owns", "relations")
    dst_type = _text("To type", "service", "entity-types")
    dst_id = _text("To id", "shop/checkout", strip=False)
    provenance = forms.ChoiceField(label="Asserted by", choices=[("declared", "A person"), ("agent", "An agent")])
    confidence = forms.FloatField(required=False, min_value=0, max_value=1)
    valid_from = TimeField(label="Valid from", required=False)
    valid_until = TimeField(label="Valid until", required=False)
    attributes = _text("Attributes, as JSON", '{"ticket": "OPS-12"}', required=False)

    @staticmethod
    def values_of(edge: Revision) -> dict[str, Any]:
        """What a new revision starts from."""
        return {
            "confidence": edge.confidence,
            "valid_from": format_known_time(edge.valid_from),
            "valid_until": format_known_time(edge.valid_until),
            "attributes": json.dumps(edge.attributes, ensure_ascii=False) if edge.attributes else "",
        }

    def clean_attributes(self) -> dict[str, Any] | None:
        text = self.cleaned_data["attributes"]
        try:
            attributes = json.loads(text or "null")
        except (ValueError, RecursionError):
            attributes = text
        if attributes is not None and not isinstance(attributes, dict):
            raise forms.ValidationError('Write a JSON object, such as {"ticket": "OPS-12"}.')
        return attributes

    def save(self) -> None:
        given = dict(self.cleaned_data)
        src, dst = (EntityRef(given.pop(f"{end}_type"), given.pop(f"{end}_id")) for end in ("src", "dst"))
        assert_edge(src, dst, given.pop("rel_type"), **given)


class DeclarationForm(forms.Form):
    entity_type = _text("Entity type", "tenant")
    source = _text("Source, if not all", "spans:shop", "sources", required=False)
    id_columns = _text("Identifying columns", "tenant.id")
    id_qualifier = _text("Qualifier column", "cloud.region", required=False)
    superseded_by_columns = _text("Superseded by", "", required=False)
    descriptive_columns = _text("Descriptive columns", "tenant.name, tenant.plan", required=False)
    scope_columns = _text("Scope columns", "deployment.environment.name", required=False)

    def save(self) -> None:
        given = self.cleaned_data
        lists: dict[str, Any] = {
            name: tuple(filter(None, map(str.strip, text.split(","))))
            for name, text in given.items()
            if name.endswith("_columns")
        }
        qualifier = given["id_qualifier"] or None
        add_declaration(Declaration(given["entity_type"], source=given["source"], id_qualifier=qualifier, **lists))
