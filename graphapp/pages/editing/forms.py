"""The forms."""

import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from graphapp.curation.tags import checked_tag
from graphapp.lineage.errors import BadQuestion


class Prose(forms.CharField):
    def __init__(self, rows: int, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": rows}), **options)

    def to_python(self, value: Any) -> str:
        # Browsers send each line break as CR LF.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class NoteForm(forms.Form):
    description = Prose(4)
    owners = Prose(2, help_text="One a line.")
    new_tags = forms.CharField(label="Add tags", required=False, help_text="With commas between them.")
    dropped_tags = forms.MultipleChoiceField(label="Remove tags", required=False, widget=forms.CheckboxSelectMultiple)

    def offer(self, tags: list[str], *, with_owners: bool) -> "NoteForm":
        """Tags are added and removed, never replaced, so that two people's changes both hold."""
        self._offered = tags
        ticked = self["dropped_tags"].data or []
        self.fields["dropped_tags"].choices = [(tag, tag) for tag in dict.fromkeys([*tags, *ticked])]  # type: ignore[attr-defined]
        if not (tags or ticked):
            del self.fields["dropped_tags"]
        if not with_owners:
            del self.fields["owners"]
        return self

    def clean_dropped_tags(self) -> list[str]:
        """Browsers send each line break as CR LF."""
        ticked = self.cleaned_data["dropped_tags"]
        return [tag for tag in self._offered if tag in ticked or re.sub(r"\r\n?|\n", "\r\n", tag) in ticked]

    def clean_new_tags(self) -> list[str]:
        try:
            return [checked_tag(tag.strip()) for tag in self.cleaned_data["new_tags"].split(",") if tag.strip()]
        except BadQuestion as error:
            raise ValidationError(str(error)) from None


class NamespaceForm(forms.Form):
    description = Prose(4)
    owner = forms.CharField(required=False, help_text="Impact names it for a dataset whose owner is not known.")
