"""Find the runs that took a version although only their mappings name its dataset."""

from collections.abc import Sequence

from graphapp.lineage.columns.reading import bind_sources
from graphapp.lineage.graph.run_edges import RunPath
from graphapp.store.datasets.column_lineage import Feed, runs_mapping_unlisted_input
from graphapp.store.datasets.readers import Interval, Reading
from graphapp.store.facts import RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.streams_and_views import standing_among


def _jobs(versions: Sequence[VersionFact], fed: dict[int, set[Feed]]) -> list[tuple[int, int]]:
    return [
        (index, job)
        for index, version in enumerate(versions)
        for job in {feed.job_key for feed in fed[version.dataset.key]}
        if job is not None
    ]


def unlisted_readings(
    history: History,
    versions: Sequence[VersionFact],
    fed: dict[int, set[Feed]],
    lives: Sequence[Interval],
    began: Sequence[Interval],
    limit: int,
) -> list[list[Reading]]:
    """For each version, such batch runs. Each is put to the binding, so that walking down agrees with walking up."""
    jobs = _jobs(versions, fed)
    questions = [(job, versions[index].dataset, lives[index], began[index]) for index, job in jobs]
    found = runs_mapping_unlisted_input(history, questions, limit)
    asked = [(index, run) for (index, _), runs in zip(jobs, found, strict=True) for run in runs]
    bound = bind_sources(history, [(RunPath(run.row), versions[index].dataset) for index, run in asked])
    readings: list[list[Reading]] = [[] for _ in versions]
    for (index, run), bindings in zip(asked, bound, strict=True):
        if any(binding.version.uuid == versions[index].uuid for binding in bindings):
            readings[index].append(Reading(run.start, run.run_id, run.job.key, 0, run.row, run.until, None, None))
    return readings


def standing_mappers(
    history: History, versions: Sequence[VersionFact], fed: dict[int, set[Feed]], spans: Sequence[Interval]
) -> list[list[RunFact]]:
    """The streams and view definitions that stood during each span, of the jobs that have mapped from its dataset."""
    jobs = [(index, job) for index, job in _jobs(versions, fed) if spans[index].start < spans[index].end]
    standing: list[list[RunFact]] = [[] for _ in versions]
    for index, run in standing_among(history, jobs, spans):
        if run.row != versions[index].run_row:
            standing[index].append(run)
    return standing
