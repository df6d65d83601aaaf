"""The forms."""

import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict

from graphapp.curation.tags import checked_tag
from graphapp.lineage.errors import BadQuestion


class Prose(forms.CharField):
    def __init__(self, rows: int, **options: Any) -> None:
        super().__init__(required=False, show_hidden_initial=True, widget=forms.Textarea({"rows": rows}), **options)

    def to_python(self, value: Any) -> str:
        # Browsers send each line break as CR LF.
        return re.sub(r"\r\n?", "\n", super().to_python(value) or "")


class MergingForm(forms.Form):
    """A form whose texts someone else may have changed since it was opened.

    Each text is posted with the value that it had then, in Django's hidden initial field.
    """

    def __init__(self, data: QueryDict | None, initial: dict[str, str | None]) -> None:
        super().__init__(None if data is None else data.copy(), initial=initial, label_suffix="")
        self.conflicts: dict[str, str] = {}  # the other person's text, by field

    @property
    def was_shown(self) -> bool:
        """False for a bare button, such as Unhide in the list of what is hidden."""
        return self["description"].html_initial_name in self.data

    def changes_to(self, current: dict[str, str | None]) -> dict[str, str]:
        """The texts that must be stored, given those stored now. Where both people changed one, it adds an error."""
        changes = {}
        for name in [name for name in current if name in self.fields]:
            clean, opened_with = self.fields[name].to_python, self[name].html_initial_name
            theirs = clean(current[name]) or ""
            merged = self.merge(name, clean(self.data.get(opened_with, theirs)) or "", self.cleaned_data[name], theirs)
            if merged is None:
                self.conflicts[name] = theirs
                self.add_error(name, "Someone else changed this while your form was open, so nothing was saved.")
                self.data[opened_with] = theirs  # type: ignore[index]
            elif merged != theirs:
                changes[name] = merged
        return changes

    def merge(self, name: str, opened_with: str, mine: str, theirs: str) -> str | None:
        if mine == opened_with:
            return theirs
        return mine if theirs in (opened_with, mine) else None

    def rows(self) -> list[tuple[forms.BoundField, str | None]]:
        """Each field, with the other person's text if it is in conflict."""
        return [(field, self.conflicts.get(field.name)) for field in self]

    @property
    def status(self) -> int:
        return 409 if self.conflicts else 400 if self.errors else 200


class NoteForm(MergingForm):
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

    def merge(self, name: str, opened_with: str, mine: str, theirs: str) -> str | None:
        """Owners never conflict: each person's additions and removals hold."""
        merged = super().merge(name, opened_with, mine, theirs)
        if merged is not None or name != "owners":
            return merged
        before, typed = opened_with.splitlines(), mine.splitlines()
        kept = [owner for owner in theirs.splitlines() if owner in typed or owner not in before]
        return "\n".join(dict.fromkeys([*kept, *(owner for owner in typed if owner not in before)]))

    def clean_owners(self) -> str:
        return "\n".join(dict.fromkeys(filter(None, map(str.strip, self.cleaned_data["owners"].splitlines()))))

    def clean_dropped_tags(self) -> list[str]:
        """Browsers send each line break as CR LF."""
        ticked = self.cleaned_data["dropped_tags"]
        return [tag for tag in self._offered if tag in ticked or re.sub(r"\r\n?|\n", "\r\n", tag) in ticked]

    def clean_new_tags(self) -> list[str]:
        try:
            return [checked_tag(tag.strip()) for tag in self.cleaned_data["new_tags"].split(",") if tag.strip()]
        except BadQuestion as error:
            raise ValidationError(str(error)) from None


class NamespaceForm(MergingForm):
    description = Prose(4)
    owner = forms.CharField(
        required=False, show_hidden_initial=True, help_text="Impact names it for a dataset whose owner is not known."
    )
