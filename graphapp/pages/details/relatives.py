"""Lists of the jobs around a dataset or a job."""

from collections.abc import Iterable, Mapping

from graphapp.pages.details.listing import Context, Listing
from graphapp.pages.details.subject import Subject
from graphapp.store.facts import JobRef
from graphapp.store.runs.jobs import latest_run


def jobs_in_roles(subject: Subject, listing: Listing, by_role: Mapping[str, Iterable[JobRef]]) -> Context:
    """Role by role and then by name, each with its last run."""
    context = listing.cut(
        [
            (role, job)
            for role, jobs in by_role.items()
            for job in sorted(jobs, key=lambda job: (job.namespace, job.name))
            if listing.matches(job.namespace, job.name, choice=role)
        ]
    )
    runs = latest_run(subject.history, {job.key for _, job in context["rows"]}, subject.at)
    last = dict(zip(runs, subject.shown(list(runs.values())), strict=True))
    return context | {"rows": [(role, job, last.get(job.key)) for role, job in context["rows"]]}
