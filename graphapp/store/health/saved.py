"""Keep a copy of the signals and incidents in the database, so that a new process need not work them out again."""

import secrets
from collections.abc import Iterable

from graphapp.models import Prune, Regrouping, SavedHealth
from graphapp.models.db.sql import BEFORE_ALL
from graphapp.store import blocks

PRUNED = 0  # among the regrouped keys


def note_rewrite() -> None:
    """Call it in each transaction that changes facts with no new event to show for it. All is then judged again."""
    SavedHealth(id=1, epoch=secrets.randbits(62), data=None, last_event=0).save()
    Regrouping.objects.all().delete()


def note_regrouped(keys: Iterable[int]) -> None:
    """As note_rewrite, where only these datasets or jobs have changed."""
    Regrouping.objects.bulk_create(Regrouping(key=key) for key in keys)


def note_pruned() -> None:
    """As note_rewrite, where only history from before the latest cut has gone."""
    Regrouping.objects.filter(key=PRUNED).delete()
    note_regrouped([PRUNED])
    SavedHealth.objects.update(last_event=0)  # so that a worker saves it anew


def latest_cut() -> int:
    return Prune.objects.values_list("latest_cut", flat=True).first() or BEFORE_ALL


def regrouped_after(row: int) -> dict[int, int]:
    """By row, the key."""
    return dict(Regrouping.objects.filter(id__gt=row).values_list("id", "key"))


def epoch_and_last_event() -> tuple[int, int]:
    """What the last rewrite chose at random, and the row of the last event that the saved copy covers."""
    return SavedHealth.objects.values_list("epoch", "last_event").first() or (0, 0)


def load() -> bytes | None:
    data = SavedHealth.objects.values_list("data", flat=True).first()
    return blocks.decompress(bytes(data)) if data else None


def save(data: bytes, epoch: int, last_event: int) -> None:
    """Does nothing if there has been a rewrite since."""
    SavedHealth.objects.bulk_create([SavedHealth(id=1)], ignore_conflicts=True)
    SavedHealth.objects.filter(epoch=epoch).update(data=blocks.compress(data), last_event=last_event)
