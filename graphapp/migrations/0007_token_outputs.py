"""Writing a dataset now takes a right. Each limited token gets it for what its jobs have written so far."""

import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db import migrations

WRITES = 1  # JobEdge.role


def give_outputs(apps: Any, editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model("graphapp", model).objects.using(editor.connection.alias)

    for token in rows("Token").filter(revoked_at=None):
        granted = json.loads(token.grants)
        writable = [grant for grant in granted if grant["role"] != "read"]
        if not writable or any("namespace" not in grant for grant in writable):
            continue
        own: dict[str, set[str]] = defaultdict(set)
        others: dict[str, set[str]] = defaultdict(set)
        writes = rows("JobEdge").filter(role=WRITES)
        for *job, namespace, name in writes.values_list("job__namespace", "job__name", "name__namespace", "name__name"):
            if not _covers(writable, *job):
                others[namespace].add(name)
            elif not _covers(writable, namespace, name):
                own[namespace].add(name)
        for namespace, names in sorted(own.items()):
            known = set(rows("Dataset").filter(namespace=namespace, sent=True).values_list("name", flat=True))
            foreign = sorted(name for name in known - names if not _covers(writable, namespace, name))
            prefixes = set(_prefixes(names, foreign, sorted(others[namespace] - names)))
            granted += [{"role": "output", "namespace": namespace, "prefix": prefix} for prefix in sorted(prefixes)]
        token.grants = json.dumps(granted)
        token.save(update_fields=["grants"])


def _covers(grants: list[dict[str, str]], namespace: str, name: str) -> bool:
    return any(grant["namespace"] == namespace and name.startswith(grant.get("prefix", "")) for grant in grants)


def _prefixes(names: set[str], foreign: list[str], written_by_others: list[str]) -> Iterator[str]:
    """For each name the widest schema or folder that holds nothing foreign, so that tomorrow's tables fit too."""
    for name in names:
        folders = ["", *(name[: separator.end()] for separator in re.finditer("[./]", name))]
        if free := [folder for folder in folders if not _any_starts_with(foreign, folder)]:
            yield free[0]
        elif not _any_starts_with(written_by_others, name):
            yield name


def _any_starts_with(names: list[str], prefix: str) -> bool:
    first = bisect_left(names, prefix)
    return first < len(names) and names[first].startswith(prefix)


class Migration(migrations.Migration):
    dependencies = [("graphapp", "0006_held_events")]
    operations = [migrations.RunPython(give_outputs, migrations.RunPython.noop)]
