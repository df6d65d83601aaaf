"""Changes in how many of a column's values are null."""

from collections.abc import Iterator

from graphapp.events.facets.metrics import Metrics, decode_metrics
from graphapp.lineage.diff.changes import Change, change_at
from graphapp.lineage.diff.pairs import Pair
from graphapp.store.facts import AccessFact
from graphapp.store.health.series import metrics_of_runs
from graphapp.util.text import plural

NULLS_RATIO = 1.75
NULLS_FLOOR = 5


def null_changes(pairs: list[Pair]) -> Iterator[Change]:
    """By what both writers measured, else what both readers did. Shares are compared where the rows are counted."""
    sides = {pair: ((pair.before.write, pair.after.write), (pair.before.read, pair.after.read)) for pair in pairs}
    stored = metrics_of_runs({one.run_row for both in sides.values() for side in both for one in side if one})

    def metrics(access: AccessFact | None) -> Metrics | None:
        if not (access and (data := stored.get((access.run_row, access.writes, access.name_key)))):
            return None
        found = decode_metrics(data)
        found.rows = access.row_count if found.rows is None else found.rows
        return found

    for pair, both in sides.items() if stored else ():
        measured = ((metrics(before), metrics(after)) for before, after in both)
        old, new = next(((old, new) for old, new in measured if old and new), (Metrics(), Metrics()))
        for column in sorted(old.nulls.keys() & new.nulls.keys()):
            was, now = old.nulls[column], new.nulls[column]
            shares = (was / old.rows, now / new.rows) if old.rows and new.rows else (was, now)
            if abs(now - was) >= NULLS_FLOOR and max(shares) >= NULLS_RATIO * min(shares):
                summary = f"{column} of {pair.name} has {plural(now, 'null')}, was {was:,}"
                yield change_at(pair, "nulls_changed", summary, f"nulls {was:,} → {now:,}", was, now, column=column)
