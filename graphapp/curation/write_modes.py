"""Declare whether the writes to a dataset, or by a job, add rows or replace them."""

from graphapp.access.caller import current_caller
from graphapp.curation.changes import Target, changing
from graphapp.events.write_modes import Mode
from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.node_ids import resolve
from graphapp.models import DeclaredMode
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.history import History
from graphapp.store.text_matching import among
from graphapp.util.ids import key_of
from graphapp.util.times import now_micros

MODES = {"append": Mode.ADDS, "overwrite": Mode.REPLACES}
MODE_NAMES = {mode.value: name for name, mode in MODES.items()}


def find_target(history: History, node_id: str) -> Target:
    focus = resolve(history, node_id)
    if not focus.is_plain:
        raise BadQuestion("A write mode belongs to a dataset or a job. Give a plain id, with no version.")
    return Target("dataset" if focus.dataset else "job", focus.subject.namespace, focus.subject.name)


def declare_mode(target: Target, mode: str | None) -> None:
    """`mode` is one of MODES. None withdraws the declaration, under all the target's names."""
    with changing(target, "declare write mode" if mode else "withdraw write mode", mode or "") as found:
        DeclaredMode.objects.filter(kind=target.kind, name_key__in=among(found.name_keys)).delete()
        if mode:
            DeclaredMode.objects.create(
                id=key_of(target.kind, found.name_key),
                kind=target.kind,
                name_key=found.name_key,
                mode=MODES[mode],
                declared_at=now_micros(),
                declared_by=current_caller().name,
            )


def declarations(history: History) -> list[tuple[DatasetRef | JobRef, DeclaredMode]]:
    """Those that hold, by id."""
    rows = list(DeclaredMode.objects.order_by("declared_at", "id"))
    datasets = history.datasets(row.name_key for row in rows if row.kind == "dataset")
    jobs = history.jobs(row.name_key for row in rows if row.kind == "job")
    latest = {subject: row for row in rows if (subject := (jobs if row.kind == "job" else datasets).get(row.name_key))}
    return sorted(latest.items(), key=lambda pair: pair[0].id)
