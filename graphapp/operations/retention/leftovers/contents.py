"""Delete the schemas, SQL and other contents that no row refers to any more, and their texts in the search index."""

from collections.abc import Iterable

from graphapp.ingest.fold.search_texts import texts_of
from graphapp.models import Content, Dataset, Event, Job, Store
from graphapp.models.db import sql
from graphapp.store.changes import with_relatives
from graphapp.store.log_mark import end_of_log
from graphapp.store.retention import content_uses, mentions
from graphapp.store.retention.content_uses import Use
from graphapp.store.search.texts import Aspect, Kind, Text, delete_texts
from graphapp.store.write_lock import note_edit
from graphapp.util.ids import Name

_AT_ONCE = 5000


class UnusedContents:
    def __init__(self, removed: set[Use]) -> None:
        """Call it in one snapshot."""
        self._removed = removed
        self._mark, self._last_edit = end_of_log(), _last_edit()
        self._keys = _unused({use.content for use in removed})

    def delete(self) -> None:
        """Call it in write_transaction(). Events that have arrived meanwhile may have found a use for some."""
        if not self._keys:
            return
        rows = mentions.events_after(self._mark)
        if rows is None or _last_edit() != self._last_edit:
            keys = _unused(self._keys)
        else:
            runs = Event.objects.filter(id__gt=self._mark.row, run__isnull=False).values_list("run", flat=True)
            keys = self._keys - {use.content for use in content_uses.uses_by(with_relatives(set(runs)), rows)}
        going = _texts([use for use in self._removed if use.content in keys and use.is_searched])
        datasets = {name.key for kind, name, _ in going if kind == "dataset"}
        by_sql = {name.key for _, name, text in going if text.aspect == Aspect.SQL}
        by_details = {name.key for kind, name, text in going if kind == "job" and text.aspect != Aspect.SQL}
        staying = [use for use in content_uses.searched_uses(datasets, by_sql, by_details) if use.is_searched]
        delete_texts(going - _texts(staying))
        sql.execute_in("DELETE FROM graphapp_content WHERE id IN ({keys})", keys)
        note_edit()


def _last_edit() -> int | None:
    return Store.objects.values_list("last_edit", flat=True).first()


def _bodies(keys: Iterable[int]) -> Iterable[tuple[int, bytes]]:
    for some in sql.chunks(keys, _AT_ONCE):
        yield from ((key, bytes(body)) for key, body in Content.objects.filter(id__in=some).values_list("id", "body"))


def _unused(keys: set[int]) -> set[int]:
    # SQL and code are strings, and all that is said of a dataset is a list or an object.
    return content_uses.unused(keys, {key for key, body in _bodies(keys) if body.startswith(b'"')})


def _texts(uses: list[Use]) -> set[tuple[Kind, Name, Text]]:
    texts = {key: texts_of(key, body) for key, body in _bodies({use.content for use in uses})}
    names = {
        (kind, key): Name(namespace, name, key)
        for kind, model in (("dataset", Dataset), ("job", Job))
        for some in sql.chunks({use.name_key for use in uses if use.kind == kind}, _AT_ONCE)
        for namespace, name, key in model.objects.filter(id__in=some).values_list("namespace", "name", "id")
    }
    return {
        (use.kind, name, text)
        for use in uses
        if (name := names.get((use.kind, use.name_key)))
        for text in texts.get(use.content, ())
    }
