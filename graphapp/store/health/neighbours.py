"""Find the datasets that jobs have ever made from others."""

from collections.abc import Collection

from django.db.models import F

from graphapp.models import Dataset, JobEdge
from graphapp.store.facts import REF_COLUMNS, DatasetRef
from graphapp.store.history import History
from graphapp.store.runs.jobs import jobs_around, names_around


def outputs_of_jobs(history: History, job_keys: Collection[int]) -> dict[int, set[int]]:
    known: dict[int, set[int]] = history.memo("outputs of jobs")
    if missing := [key for key in job_keys if key not in known]:
        written = names_around(missing, JobEdge.Role.WRITES)
        datasets = history.datasets(name for names in written.values() for name in names)
        known |= {job: {datasets[name].key for name in written[job] if name in datasets} for job in missing}
    return {key: known[key] for key in job_keys}


def datasets_fed_by(history: History, dataset_keys: Collection[int]) -> dict[int, set[int]]:
    """By dataset, what the jobs that have read it have written."""
    known: dict[int, set[int]] = history.memo("datasets fed")
    if missing := [key for key in dataset_keys if key not in known]:
        readers = jobs_around(missing, JobEdge.Role.READS)
        outputs = outputs_of_jobs(history, {job for jobs in readers.values() for job in jobs})
        known |= {key: {output for job in readers[key] for output in outputs[job]} for key in missing}
    return {key: known[key] for key in dataset_keys}


def every_dataset() -> list[DatasetRef]:
    """Listed or not."""
    return [DatasetRef(*row) for row in Dataset.objects.filter(shown_as=F("id")).values_list(*REF_COLUMNS)]
