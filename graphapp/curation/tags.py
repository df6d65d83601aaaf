"""Tags, on datasets, their columns and jobs."""

from collections.abc import Collection

from graphapp.access import audit
from graphapp.access.caller import Role, current_caller
from graphapp.curation.changes import Target, changing, with_old_text
from graphapp.lineage.columns.schemas import column_types
from graphapp.lineage.errors import BadQuestion, NotFound
from graphapp.models import Tag, Tagging
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.history import History
from graphapp.store.text_matching import among
from graphapp.store.write_lock import write_transaction
from graphapp.util.ids import key_of
from graphapp.util.text import quoted, storable

LONGEST_TAG = 255


def define_tag(name: str, description: str | None) -> Tag:
    """Tags are shared by all namespaces, and so are their descriptions."""
    current_caller().require(Role.WRITE)
    name = checked_tag(name)
    tag = Tag(id=key_of(name), name=name, description=description and storable(description))
    with write_transaction():
        old = Tag.objects.filter(id=tag.id).exclude(description=tag.description).first()
        tag.save()
        audit.record("describe tag", with_old_text(name, ("description", old.description if old else None)))
    return tag


def add_tags(target: Target, tags: Collection[str]) -> None:
    """A tag that is not known yet is made."""
    names = sorted({checked_tag(tag) for tag in tags})
    with changing(target, "add tag", ", ".join(names)) as found:
        require_column(found.subject, found.field)
        Tag.objects.bulk_create([Tag(id=key_of(name), name=name) for name in names], ignore_conflicts=True)
        place = {"kind": target.kind, "name_key": found.name_key, "field": found.field}
        rows = [Tagging(id=key_of(*place.values(), name), tag=name, **place) for name in names]
        Tagging.objects.bulk_create(rows, ignore_conflicts=True)


def remove_tags(target: Target, tags: Collection[str]) -> None:
    """From every linked name, or the tag would still show."""
    names = sorted(map(storable, tags))
    with changing(target, "remove tag", ", ".join(names)) as found:
        rows = Tagging.objects.filter(
            kind=target.kind, name_key__in=among(found.name_keys), field=found.field, tag__in=names
        )
        if not rows.delete()[0]:
            require_column(found.subject, found.field)


def checked_tag(tag: str) -> str:
    if not tag.strip() or len(tag) > LONGEST_TAG:
        raise BadQuestion(f"A tag has 1 to {LONGEST_TAG} characters and is not blank, unlike {quoted(tag)}.")
    return storable(tag)


def require_column(subject: DatasetRef | JobRef, field: str) -> None:
    """An empty `field` asks for nothing."""
    if not (field and isinstance(subject, DatasetRef)):
        return
    history = History()
    if field not in column_types(history, [(subject, None)], None)[subject, None]:
        raise NotFound(f"The dataset {quoted(subject.name)} has no field {quoted(field)}.")
