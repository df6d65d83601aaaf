"""Find the production datasets and jobs that a proposal's steps stand for, whatever schema it was compiled for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from graphapp.events.proposal import Proposal, Step
from graphapp.events.sql.table_names import parts_of
from graphapp.lineage.catalog.namespaces import all_namespaces
from graphapp.lineage.errors import BadQuestion
from graphapp.store.datasets.versions import current_versions
from graphapp.store.facts import DatasetRef, RunFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import WhichRuns, latest_run, matching_job_keys
from graphapp.util.ids import key_of

_CLOSING_QUOTES = {'"': '"', "`": "`", "[": "]"}


@dataclass
class Production:
    """The dictionaries are by step."""

    datasets: dict[str, DatasetRef] = field(default_factory=dict)
    runs: dict[str, RunFact] = field(default_factory=dict)  # that last built each
    new: set[DatasetRef] = field(default_factory=set)  # made up, for the steps that production does not have
    replaced_jobs: set[int] = field(default_factory=set)
    dropped: dict[DatasetRef, RunFact] = field(default_factory=dict)  # the proposal no longer builds these
    renames: dict[str, str] = field(default_factory=dict)  # the start of a name as compiled, to that in production

    def sql_of(self, step: Step, steps: dict[str, Step]) -> str:
        """With production's names for the tables."""
        others = (steps[key] for key in (step.id, *step.depends_on) if key in self.datasets)
        names = {one.spelled: _spelled_like(one, self.datasets[one.id].name) for one in others if one.spelled}
        if not (names := {old: new for old, new in names.items() if old != new}):
            return step.sql or ""
        pattern = rf"(?<![\w.])(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})(?!\w)"
        return re.sub(pattern, lambda found: names[found[0]], step.sql or "")


def _spelled_like(step: Step, name: str) -> str:
    if name.lower() == step.table.lower():
        return step.spelled
    opening = step.spelled[0] if step.spelled[0] in _CLOSING_QUOTES else ""
    return ".".join(f"{opening}{part}{_CLOSING_QUOTES.get(opening, '')}" for part in name.split("."))


def of_one_dataset(history: History, step: Step, dataset: DatasetRef) -> Production:
    version = current_versions(history, [dataset]).get(dataset.key)
    runs = history.runs([version.run_row if version else None]).values()
    return Production({step.id: dataset}, dict(zip([step.id], runs, strict=False)))


def match_production(
    history: History, proposal: Proposal, renames: dict[str, str], namespace: str | None
) -> Production:
    """A step is the table that its job last wrote, else the table of its name."""
    found = Production(renames={old.lower(): new for old, new in renames.items()})
    built = _built_by_jobs(history, proposal, found, namespace)
    for key, candidates in built.items():
        step = proposal.steps.get(key or "")
        kept = [one for one in candidates if step and _may_be(step, one[0], found.renames)]
        if step and kept:
            found.datasets[step.id], found.runs[step.id] = _chosen(step, kept, found.renames)
    _learn_renames(proposal, found)
    namespaces = [namespace] if namespace else sorted({dataset.namespace for dataset in found.datasets.values()})
    namespaces = namespaces or [one.name for one in all_namespaces(history)]
    rest = [step for step in proposal.steps.values() if step.table and step.id not in found.datasets]
    by_name = find_tables(history, (step.table for step in rest), namespaces, found.renames)
    named = {step.id: _only(step, by_name[step.table]) for step in rest if by_name[step.table]}
    current = current_versions(history, list(named.values()))
    makers = history.runs(version.run_row for version in current.values())
    for key, dataset in named.items():
        found.datasets[key] = dataset
        if proposal.steps[key].is_built and (version := current.get(dataset.key)) and version.run_row:
            found.runs[key] = makers[version.run_row]
    if not found.runs:
        raise BadQuestion(
            "No model of this manifest is known here, by its job or by its table, so there is nothing to compare it "
            "with. Check the server, the token's rights and any namespace given, or map its names to production's."
        )
    for step in rest:
        if step.id not in named:
            found.datasets[step.id] = new = DatasetRef(key_of("", step.table), namespaces[0], step.table)
            found.new.add(new)
    # One that was removed long ago has not run beside the others since.
    invocations, kept_tables = {run.parent_run_id for run in found.runs.values()} - {None}, set(found.datasets.values())
    found.dropped = {
        dataset: run
        for key, candidates in built.items()
        for dataset, run in candidates
        if (key is None or key in proposal.steps) and dataset not in kept_tables and run.parent_run_id in invocations
    }
    return found


def _built_by_jobs(
    history: History, proposal: Proposal, found: Production, namespace: str | None
) -> dict[str | None, list[tuple[DatasetRef, RunFact]]]:
    """By step, or None for no step, what the jobs that the proposal replaces last wrote."""
    keys = {key for mark in proposal.job_marks for key in matching_job_keys("", mark)}
    own = {
        key
        for key, run in latest_run(history, keys, None, WhichRuns.REPORTED).items()
        if run.details.get("integration") == proposal.integration
        and any(mark in run.job.name for mark in proposal.job_marks)
    }
    found.replaced_jobs = own
    runs = latest_run(history, own, None, WhichRuns.WROTE_DATA)
    accesses = history.accesses(run.row for run in runs.values())
    built: dict[str | None, list[tuple[DatasetRef, RunFact]]] = defaultdict(list)
    for run in sorted(runs.values(), key=lambda run: (run.start, run.job.id)):
        outputs = (access.dataset for access in accesses[run.row] if access.writes)
        built[proposal.step_of_job(run.job.name)] += [
            (one, run) for one in outputs if namespace in (None, one.namespace)
        ]
    return built


def _may_be(step: Step, dataset: DatasetRef, renames: dict[str, str]) -> bool:
    """A CI run may put a prefix on a table's name. Any other name is another table."""
    return any(
        parts_of(dataset.name)[-1] in parts_of(name)[-1] for name in _spellings(step.table, renames) if parts_of(name)
    )


def _chosen(
    step: Step, candidates: list[tuple[DatasetRef, RunFact]], renames: dict[str, str]
) -> tuple[DatasetRef, RunFact]:
    """Several environments may send events."""
    newest = dict(candidates)
    wanted = next(_spellings(step.table, renames)).lower()
    dataset = _only(step, [dataset for dataset in newest if dataset.name.lower() == wanted] or list(newest))
    return dataset, newest[dataset]


def _only(step: Step, datasets: list[DatasetRef]) -> DatasetRef:
    if len(datasets) > 1:
        raise BadQuestion(
            f"{step.name} could be any of {', '.join(sorted(dataset.id for dataset in datasets)[:5])}. "
            "Say which is production: give its namespace, or map the compiled names to its own."
        )
    return datasets[0]


def _learn_renames(proposal: Proposal, found: Production) -> None:
    """Where all the models of one schema or database are in another in production, so is the rest of it."""
    learned: dict[str, set[str]] = defaultdict(set)
    for key, dataset in found.datasets.items():
        ours, theirs = proposal.steps[key].table.lower().split("."), dataset.name.split(".")
        for count in range(1, len(ours) if len(ours) == len(theirs) else 0):
            learned[".".join(ours[:count])].add(".".join(theirs[:count]))
    found.renames = {old: new.pop() for old, new in learned.items() if len(new) == 1} | found.renames


def _spellings(table: str, renames: dict[str, str]) -> Iterator[str]:
    """The likeliest first. A rename is of a name's first parts, or of its schema alone."""
    parts = table.split(".")
    for start, end in [*((0, count) for count in range(len(parts), 0, -1)), *([(1, 2)] if len(parts) == 3 else [])]:
        if (new := renames.get(".".join(parts[start:end]).lower())) is not None:
            yield ".".join([*parts[:start], new, *parts[end:]])
    yield table


def find_tables(
    history: History, tables: Iterable[str], namespaces: list[str], renames: dict[str, str]
) -> dict[str, list[DatasetRef]]:
    """By table, the datasets that its likeliest known spelling names."""
    keys = {
        table: [
            [
                key_of(namespace, name)
                for namespace in namespaces
                for name in {spelling, spelling.lower(), spelling.upper()}
            ]
            for spelling in _spellings(table, renames)
        ]
        for table in tables
    }
    known = history.datasets(key for spellings in keys.values() for some in spellings for key in some)
    return {
        table: next(filter(None, (list({known[key] for key in some if key in known}) for some in spellings)), [])
        for table, spellings in keys.items()
    }
