"""The filter forms of the lists."""

from typing import Any

from django import forms
from django.http import QueryDict

from graphapp.events.event import Kind
from graphapp.lineage.catalog.event_list import EVENT_POSITION
from graphapp.pages.health_words import WORDS
from graphapp.pages.templatetags.lineage import STATE_LABELS
from graphapp.store.keyset import Cursor
from graphapp.store.runs.run_list import RUN_POSITION
from graphapp.util.text import quoted
from graphapp.util.times import parse_time, to_datetime

KIND_LABELS = {kind: kind.name for kind in Kind} | {
    Kind.UNTYPED: "No type",
    Kind.JOB: "Job event",
    Kind.DATASET: "Dataset event",
}


class TimeInput(forms.TextInput):
    """Holds UTC. static/js/pages/filters.js shows it in the chosen zone."""

    input_type = "datetime-local"

    def format_value(self, value: Any) -> str | None:
        time = parse_time(value)
        return None if time is None else to_datetime(time).replace(tzinfo=None).isoformat(timespec="seconds")


class TimeField(forms.Field):
    widget = TimeInput

    def to_python(self, value: Any) -> int | None:
        time = parse_time(value)
        if value and time is None:
            raise forms.ValidationError(f"{quoted(value)} is not a time. Write it like 2026-03-14T02:06Z.")
        return time


def _text(label: str, placeholder: str, **options: Any) -> forms.CharField:
    widget = forms.TextInput({"type": "search", "placeholder": placeholder})
    return forms.CharField(label=label, required=False, widget=widget, **options)


def _choice(label: str, unset: str, choices: dict[str, str]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, required=False, choices=[("", unset), *choices.items()])


def _position(pattern: str) -> forms.RegexField:
    message = {"invalid": "This is not a place in the list. The link may be incomplete."}
    return forms.RegexField(rf"\A{pattern}\Z", required=False, widget=forms.HiddenInput, error_messages=message)


class Filters(forms.Form):
    q = _text("Name", "Part of a name", max_length=1000)
    namespace = forms.CharField(required=False, strip=False, widget=forms.Select)

    def __init__(self, parameters: QueryDict, namespaces: list[str]) -> None:
        super().__init__(parameters, auto_id=False)
        # An unknown namespace is no error. It matches nothing, and the form must still show what was asked.
        offered = dict.fromkeys(filter(None, [*namespaces, parameters.get("namespace")]))
        self.fields["namespace"].widget.choices = [("", "All"), *((name, name) for name in offered)]

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since is not None and until is not None and until < since:
            self.add_error("until", "This is before the start of the range.")

    def narrows(self) -> bool:
        return any(self.data.get(name) for name in self.fields if name not in ("sort", "before", "after"))

    def cursor(self) -> Cursor:
        after = self.cleaned_data["after"]
        return Cursor(after or self.cleaned_data["before"], newer=bool(after))


class LabelFilters(Filters):
    tag = _text("Tag", "A whole tag", max_length=1000)
    owner = _text("Owner", "A whole name", max_length=1000)
    health = _choice("Health", "Any", {"well": "Healthy", "unwell": "Not healthy", **WORDS})


class DatasetFilters(LabelFilters):
    since = TimeField(label="Last written from", required=False)
    until = TimeField(label="Last written until", required=False)
    sort = _choice("Sort by", "Name", {"recent": "Last written"})
    stale = forms.BooleanField(label="Stale", required=False)


class JobFilters(LabelFilters):
    state = _choice("Last run", "Any state", STATE_LABELS)
    since = TimeField(label="Last run from", required=False)
    until = TimeField(label="Last run until", required=False)
    sort = _choice("Sort by", "Name", {"recent": "Last run"})


class RunFilters(Filters):
    q = _text("Job or whole run id", "Part of a name", max_length=1000)
    state = _choice("State", "Any", STATE_LABELS)
    since = TimeField(label="Started from", required=False)
    until = TimeField(label="Started until", required=False)
    before = _position(RUN_POSITION)
    after = _position(RUN_POSITION)


class EventFilters(Filters):
    q = _text("Job", "Part of a name", max_length=1000)
    runId = _text("Run id", "A whole id", strip=False)
    type = _choice("Type", "Any", {kind.name: label for kind, label in KIND_LABELS.items()})
    since = TimeField(label="From", required=False)
    until = TimeField(label="Until", required=False)
    warnings = forms.BooleanField(label="With warnings", required=False)
    id = _position(EVENT_POSITION)
    before = _position(EVENT_POSITION)
    after = _position(EVENT_POSITION)

    field_order = ("q", "runId")
