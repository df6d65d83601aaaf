"""Read what people have added by hand. graphapp.curation changes it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from graphapp.models import Dataset, Note
from graphapp.models.db import sql
from graphapp.store.history import History

_OF_DATASETS = (
    "SELECT d.shown_as_id, {columns} FROM graphapp_dataset d JOIN {table} t ON t.name_key = d.id "
    "WHERE d.shown_as_id IN ({{keys}}) AND t.kind = 'dataset'"
)
_OF_JOBS = (
    "SELECT COALESCE(j.joined_to_id, j.id), {columns} FROM graphapp_job j JOIN {table} t ON t.name_key = j.id "
    "WHERE (j.id IN ({{keys}}) OR j.joined_to_id IN ({{keys}})) AND t.kind = 'job'"
)


class Notes(Struct):
    """Those of one dataset, job or column."""

    description: str | None = None
    owners: list[str] = []
    tags: list[str] = []
    fields: dict[str, "Notes"] = {}

    def of_field(self, name: str) -> "Notes":
        return self.fields.get(name) or Notes()

    def over(self, details: dict[str, Any]) -> dict[str, Any]:
        """What events reported, with these in its place. Tags add to those reported."""
        if not (self.description or self.owners or self.tags):
            return dict(details)
        tags = sorted({*self.tags, *details.get("tags", ())})
        own = {"description": self.description, "owners": self.owners, "tags": tags}
        return details | {name: value for name, value in own.items() if value}

    def over_columns(self, columns: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [self.of_field(column["name"]).over(column) for column in columns] if self.fields else columns


NO_NOTES = Notes()


def dataset_notes(history: History, dataset_keys: Iterable[int]) -> dict[int, Notes]:
    """By dataset, those of all its names."""
    return _notes(history, _OF_DATASETS, set(dataset_keys))


def notes_by_name(dataset_key: int, column: str) -> dict[tuple[str, str], Notes]:
    """The description and owners that each namespace and name of a dataset has of its own."""
    names = Dataset.objects.filter(shown_as=dataset_key)
    rows = list(Note.objects.filter(kind="dataset", name_key__in=names.values("id"), field=column))
    found: dict[tuple[str, str], Notes] = {}
    for name in names.filter(id__in=[row.name_key for row in rows if row.description or row.owners]):
        own = [row for row in rows if row.name_key == name.id]
        found[name.namespace, name.name] = Notes(
            next((row.description for row in own if row.description), None),
            next((row.owners.split("\n") for row in own if row.owners), []),
        )
    return dict(sorted(found.items()))


def job_notes(history: History, job_keys: Iterable[int]) -> dict[int, Notes]:
    return _notes(history, _OF_JOBS, set(job_keys))


def _notes(history: History, select: str, keys: set[int]) -> dict[int, Notes]:
    found = dict.fromkeys(keys, NO_NOTES)

    def place(key: int, column: str) -> Notes:
        if found[key] is NO_NOTES:
            found[key] = Notes()
        return found[key].fields.setdefault(column, Notes()) if column else found[key]

    columns = "t.updated_at, t.id, t.field, t.description, t.owners"
    for key, _, _, column, description, owners in sorted(
        sql.fetch_in(select.format(table="graphapp_note", columns=columns), keys if history.has.notes else ())
    ):
        notes = place(key, column)
        if description is not None:
            notes.description = description or None
        if owners is not None:
            notes.owners = owners.split("\n") if owners else []
    tags: dict[tuple[int, str], set[str]] = defaultdict(set)
    taggings = select.format(table="graphapp_tagging", columns="t.field, t.tag")
    for key, column, tag in sql.fetch_in(taggings, keys if history.has.tags else ()):
        tags[key, column].add(tag)
    for (key, column), names in tags.items():
        place(key, column).tags = sorted(names)
    return found
