"""The steps that end an incident, in order, and which of them the events show to be done."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import networkx as nx

from graphapp.lineage.incidents.grouping import is_alarming
from graphapp.lineage.incidents.incidents import Incident
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.incidents.spread import Spell, adds_rows
from graphapp.lineage.quality.signals import CHANGES, OF_RUNS, Kind, Signal
from graphapp.store.datasets.built_versions import recent_writers
from graphapp.store.datasets.versions import current_versions, versions_made
from graphapp.store.facts import DatasetRef, JobRef, RunFact, VersionFact
from graphapp.store.health.neighbours import datasets_fed_by, outputs_of_jobs
from graphapp.store.runs.jobs import WhichRuns, latest_run

StepState = Literal["due", "too_early", "done"]
Action = Literal["repair", "rerun", "retest", "catch_up"]

_MOST_HOPS = 10
_RECENT_RUNS = 3
_REPAIRS: dict[Kind, str] = {
    "marked_bad": "Correct the data of {}",
    "row_count": "Find why the rows of {} were off, and load it again",
    "size": "Find why the size of {} was off, and load it again",
    "null_rate": "Find where the nulls in {} came from, and load it again",
    "test_failed": "Correct the data of {}, or the test",
    "schema_changed": "Put the columns of {} back, or adapt what reads it",
    "run_failed": "Fix what made {} fail, and run it again",
    "run_lost": "Find out whether {} is still running, and if not, run it again",
    "duration": "Find why {} was slow to write",
    "bad_input": "Wait until the input of {} is repaired, and run it again",
    "late": "Find why {} was not written, and catch up",
    **dict.fromkeys(CHANGES, "Revert or fix the change to {}, and run it again"),
}


@dataclass(eq=False)
class Step:
    action: Action
    job: JobRef | None
    datasets: list[DatasetRef] = field(default_factory=list)
    runs: list[RunFact] = field(default_factory=list)  # to do again
    done_at: int | None = None
    too_early: bool = False  # it has run since, from input that was still bad
    full_refresh: bool = False
    is_late: bool = False  # no run is to be done again: some are missing
    ran_in_vain: bool = False  # it has run since from clean input, and is still bad
    has_failed: bool = False  # and so what was to follow it has not run
    title: str = ""
    after: list["Step"] = field(default_factory=list)  # the nearest steps that must come before it

    @property
    def state(self) -> StepState:
        return "done" if self.done_at is not None else "too_early" if self.too_early else "due"

    @property
    def name(self) -> str:
        return self.datasets[0].name if len(self.datasets) == 1 or not self.job else self.job.name


def plan_of(sight: Sight, incident: Incident) -> list[Step]:
    """The repair of the cause comes first, and each other step after all that feed it."""
    planner = _Planner(sight, incident)
    steps = planner.in_order([*planner.for_bad_data(), *planner.for_signals()])
    for step in steps:
        verbs = {"retest": "Test {} again", "catch_up": "Catch up on {}"}
        verb = verbs.get(step.action, "Rebuild {} whole" if step.full_refresh else "Rerun {}")
        name = step.job.name if step.job and step.action == "repair" and incident.cause.of_job else step.name
        step.title = (_REPAIRS[incident.cause.kind] if step.action == "repair" else verb).format(name)
    return steps


class _Planner:
    def __init__(self, sight: Sight, incident: Incident) -> None:
        self.sight, self.history, self.incident = sight, sight.history, incident
        self.now = sight.moment.until
        self.spells: dict[int, list[Spell]] = defaultdict(list)
        for spell in incident.spells:
            self.spells[spell.dataset].append(spell)
        self.between = self._between_cause_and_symptoms()
        keys = {*self.spells, *self.between, *(one.subject for one in incident.signals if not one.of_job)}
        self.datasets = self.history.datasets(keys)
        self.current = current_versions(self.history, list(self.datasets.values()), sight.at)
        rows = [*(one.run_row for one in incident.spells), *(one.run_row for one in self.current.values())]
        rows += [one.run_row for signal in incident.signals for one in signal.occurrences]
        self.runs = self.history.visible_runs(rows)
        self.history.accesses(self.runs)

    def _maker(self, dataset: int) -> RunFact | None:
        return self.runs.get(self.current[dataset].run_row or 0) if dataset in self.current else None

    def _ended(self, time: int) -> int | None:
        return time if time <= self.now else None

    def for_bad_data(self) -> Iterator[Step]:
        """A view needs no step: it is clean as soon as what it reads is."""
        steps: dict[JobRef | int, Step] = {}
        spells_of: dict[Step, list[Spell]] = defaultdict(list)
        for key, spells in self.spells.items():
            is_cause = key == self.incident.cause.subject and not self.incident.cause.of_job
            is_view = key in self.current and self.current[key].passes_data_on
            # What a test or a reader found in the dataset as it stood has no run, and `for_signals` sees to it.
            written = [one for one in spells if not one.passing and (one.run_row or one.source)]
            for spell in written or (spells if is_cause or not is_view else []) if key in self.datasets else []:
                is_part = spell.partition or spell.load
                run = self.runs.get(spell.run_row or 0) or self._maker(key)
                latest = self._maker(key)
                run = latest if latest and run and latest.job == run.job and not is_part else run
                step = steps.setdefault(run.job if run else key, Step("rerun", run.job if run else None))
                step.datasets += [self.datasets[key]] if self.datasets[key] not in step.datasets else []
                step.runs += [run] if run and spell.end > self.now and run not in step.runs else []
                spells_of[step].append(spell)
        keeping = self._jobs_that_keep_rows([step for step in steps.values() if step.job])
        for step, spells in spells_of.items():
            step.done_at = self._ended(max(spell.end for spell in spells))
            step.full_refresh = step in keeping and not all(spell.load for spell in spells)
            for spell in (spell for spell in spells if spell.end > self.now):
                self._note_later_write(step, spell)
            yield step

    def _note_later_write(self, step: Step, spell: Spell) -> None:
        version, run = self.current.get(spell.dataset), self._maker(spell.dataset)
        if not (version and run) or (version.time or 0) <= max(spell.start, self.incident.opened):
            return
        if spell.partition and version.partitions and spell.partition not in version.partitions:
            return
        if spell.load and run.nominal_start != spell.load:
            return
        inputs = (one.dataset.key for one in self.history.accesses([run.row])[run.row] if not one.writes)
        if any(one.covers(run.start) for key in inputs if key != spell.dataset for one in self.spells.get(key, ())):
            step.too_early = True
        else:
            step.ran_in_vain = True

    def _jobs_that_keep_rows(self, steps: list[Step]) -> set[Step]:
        """Those whose job, run as usual, adds to its table. Its last run may have been a full refresh."""
        recent = recent_writers(self.history, [step.job.key for step in steps if step.job], _RECENT_RUNS)
        runs = [
            [run.row for run in (*some, *step.runs) if not run.streaming]
            for step, some in zip(steps, recent, strict=True)
        ]
        made = versions_made(self.history, {row for rows in runs for row in rows})
        writes = self.history.writes(made)

        def adds(version: VersionFact) -> bool:
            return adds_rows(self.history, version, writes.get((version.run_row or 0, version.name_key)))

        return {
            step
            for step, rows in zip(steps, runs, strict=True)
            if any(adds(version) for row in rows for version in made[row] if version.dataset in step.datasets)
        }

    def for_signals(self) -> Iterator[Step]:
        cause = self.incident.cause
        repaired_at = self._change_undone(cause) if cause.kind in CHANGES else self._ended(cause.until)
        for signal in sorted(self.incident.signals, key=lambda signal: signal.kind == "late"):
            runs = [self.runs[one.run_row] for one in signal.occurrences if one.run_row in self.runs]
            if signal.of_job and runs and (is_alarming(signal) or signal is cause):
                done_at = repaired_at if signal is cause else self._ended(signal.until)
                outputs = self.history.datasets(outputs_of_jobs(self.history, [signal.subject])[signal.subject])
                by_date = {run.nominal_start: run for run in runs} if signal.kind in OF_RUNS else {None: runs[-1]}
                datasets = sorted(outputs.values(), key=lambda dataset: dataset.id)
                yield Step(
                    "rerun", runs[-1].job, datasets, list(by_date.values()), done_at, has_failed=signal.kind in OF_RUNS
                )
            elif dataset := self.datasets.get(signal.subject) if not signal.of_job else None:
                maker, done_at = self._maker(signal.subject), self._ended(signal.until)
                if signal.kind == "test_failed" and runs and not runs[-1].has_outputs:
                    yield Step("retest", runs[-1].job, [dataset], runs[-1:], done_at)
                elif signal.kind == "late":
                    yield Step(
                        "catch_up",
                        maker.job if maker else None,
                        [dataset],
                        [maker] if maker else [],
                        done_at,
                        is_late=True,
                    )
                elif signal is cause and signal.subject not in self.spells:
                    yield Step("rerun", maker.job if maker else None, [dataset], [], done_at)
        for key in self.between - self.spells.keys():
            version, maker = self.current.get(key), self._maker(key)
            if version and maker and not version.passes_data_on:
                is_done = repaired_at is not None and maker.start >= repaired_at
                yield Step("rerun", maker.job, [version.dataset], [maker], version.time if is_done else None)

    def _change_undone(self, change: Signal) -> int | None:
        """When its job had completed with something else."""
        changed = self.runs.get(change.first.run_row or 0)
        last = latest_run(self.history, [change.subject], self.sight.at, WhichRuns.PASSED_DATA).get(change.subject)
        return (
            last.until
            if changed and last and last.start > changed.start and last.job_version != changed.job_version
            else None
        )

    def _between_cause_and_symptoms(self) -> set[int]:
        """The datasets that carried a change to where it showed. No signal says that they are bad."""
        cause = self.incident.cause
        if cause.kind not in (*CHANGES, "schema_changed"):
            return set()
        start = outputs_of_jobs(self.history, [cause.subject])[cause.subject] if cause.of_job else {cause.subject}
        graph = self._downstream(start, _MOST_HOPS)
        failed = outputs_of_jobs(self.history, [one.subject for one in self.incident.symptoms if one.of_job])
        ends = {one.subject for one in self.incident.symptoms if not one.of_job}.union(*failed.values())
        return {key for end in ends & set(graph) for key in nx.ancestors(graph, end)} - start - ends

    def _downstream(self, start: set[int], hops: int) -> "nx.DiGraph[int]":
        graph: nx.DiGraph[int] = nx.DiGraph()
        graph.add_nodes_from(start)
        for _ in range(hops):
            edges = [
                (key, output) for key, outputs in datasets_fed_by(self.history, start).items() for output in outputs
            ]
            start = {output for _, output in edges} - set(graph)
            graph.add_edges_from(edges)
        return graph

    def in_order(self, found: list[Step]) -> list[Step]:
        steps = self._each_job_once(found)
        cause = self.incident.cause
        own = (one for one in steps if one.action != "retest")
        if cause.of_job:
            first = next((one for one in own if one.job and one.job.key == cause.subject), None)
        else:
            first = next((one for one in own if any(dataset.key == cause.subject for dataset in one.datasets)), None)
        flow = self._downstream({*self.spells, *self.between, *(one.key for step in steps for one in step.datasets)}, 1)
        graph: nx.DiGraph[object] = nx.DiGraph()
        writers: dict[int, list[Step]] = defaultdict(list)
        for step in steps:
            graph.add_node(step)
            for key in (dataset.key for dataset in step.datasets):
                graph.add_edge(*((key, step) if step.action == "retest" else (step, key)))
                writers[key] += [step] if step.action != "retest" else []
        for source, output in flow.edges:
            graph.add_edges_from((source, one) for one in writers.get(output) or (output,) if source != output)
        groups = nx.condensation(graph)
        places = {step: (step is not first, step.name, step.action, step.job.id if step.job else "") for step in steps}

        def members(group: int) -> list[Step]:
            return sorted(
                (one for one in groups.nodes[group]["members"] if isinstance(one, Step)), key=places.__getitem__
            )

        ordered: list[Step] = []
        nearest: dict[int, list[Step]] = {}
        for group in nx.lexicographical_topological_sort(
            groups, key=lambda group: [places[one] for one in members(group)]
        ):
            before = list({step: None for earlier in groups.predecessors(group) for step in nearest[earlier]})
            for step in members(group):
                step.after, before = before, [step]
                ordered.append(step)
            nearest[group] = before
        if first:
            first.action = "repair"
            first.after = []
        return sorted(ordered, key=lambda step: step is not first)

    def _each_job_once(self, found: list[Step]) -> list[Step]:
        """A job that both failed and holds bad data is run once, and is done when both are mended."""
        steps: dict[tuple[object, ...], Step] = {}
        for step in found:
            key = (step.action == "retest", step.job or step.datasets[0])
            if (known := steps.setdefault(key, step)) is not step:
                known.datasets = list(dict.fromkeys(known.datasets + step.datasets))
                more = step.runs if step.done_at is None and step.action != "catch_up" else []
                known.runs = list({run.nominal_start: run for run in known.runs + more}.values())
                known.has_failed |= step.has_failed
                known.done_at = known.done_at and step.done_at and max(known.done_at, step.done_at)
        return list(steps.values())
