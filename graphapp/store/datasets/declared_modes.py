"""Read the write modes that people have declared. They count only for writes whose events gave none."""

from typing import NamedTuple

from graphapp.events.write_modes import Mode
from graphapp.models.db import sql
from graphapp.store.history import History

_OF_JOB = (
    "SELECT m.mode FROM graphapp_declaredmode m JOIN graphapp_job j ON j.id = m.name_key WHERE m.kind = 'job' "
    "AND COALESCE(j.joined_to_id, j.id) = (SELECT r.job_id FROM graphapp_run r WHERE r.id = t.run_id) "
    "ORDER BY m.declared_at DESC, m.id DESC LIMIT 1"
)
_OF_JOBS = (
    "SELECT COALESCE(j.joined_to_id, j.id), m.mode FROM graphapp_declaredmode m "
    "JOIN graphapp_job j ON j.id = m.name_key WHERE m.kind = 'job' ORDER BY m.declared_at, m.id"
)
_OF_DATASET = (
    "SELECT m.mode FROM graphapp_declaredmode m JOIN graphapp_dataset d ON d.id = m.name_key "
    "WHERE m.kind = 'dataset' AND d.shown_as_id = t.dataset_id ORDER BY m.declared_at DESC, m.id DESC LIMIT 1"
)
_OF_DATASETS = (
    "SELECT d.shown_as_id, m.mode FROM graphapp_declaredmode m JOIN graphapp_dataset d ON d.id = m.name_key "
    "WHERE m.kind = 'dataset' ORDER BY m.declared_at, m.id"
)


class DeclaredModes(NamedTuple):
    """By key. Among the names of a dataset or job, the latest declaration holds."""

    datasets: dict[int, int]
    jobs: dict[int, int]

    def of_write(self, dataset_key: int, job_key: int | None) -> int:
        return self.jobs.get(job_key or 0) or self.datasets.get(dataset_key, Mode.UNKNOWN.value)


def declared_modes(history: History) -> DeclaredModes:
    if not history.has.declared_modes:
        return DeclaredModes({}, {})
    known: dict[None, DeclaredModes] = history.memo("declared modes")
    if not known:
        known[None] = DeclaredModes(dict(sql.fetch(_OF_DATASETS)), dict(sql.fetch(_OF_JOBS)))
    return known[None]


def mode_sql(history: History) -> str:
    """The mode of a version, `t`: as its events gave it, else as declared for its job, else for its dataset."""
    if not history.has.declared_modes:
        return "t.mode"
    return f"COALESCE(NULLIF(t.mode, {Mode.UNKNOWN:d}), ({_OF_JOB}), ({_OF_DATASET}), {Mode.UNKNOWN:d})"
