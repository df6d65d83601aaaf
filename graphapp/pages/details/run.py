"""A run id, with each job's part in it."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import BadRequest
from django.utils.functional import cached_property

from graphapp.events.event import Kind
from graphapp.lineage.catalog.event_list import EVENT_POSITION, EventFilter, list_events
from graphapp.lineage.catalog.facets import run_facets
from graphapp.lineage.catalog.run_details import ancestors_of, datasets_of, sql_of
from graphapp.lineage.catalog.run_links import RunLink, TaskTry, links_of, task_tries, tries_of
from graphapp.pages.details.charts import time_axis
from graphapp.pages.details.listing import Context, Listing, Tab
from graphapp.pages.details.reads import ShownInput, inputs_of_runs
from graphapp.pages.details.subject import FacetGroup, Query, ShownRun, Subject
from graphapp.pages.filters import KIND_LABELS
from graphapp.pages.lists import KIND_TONES
from graphapp.pages.paging import keyset_pager
from graphapp.pages.templatetags.lineage import STATE_LABELS
from graphapp.store.facts import DatasetRef, RunFact, VersionFact
from graphapp.store.keyset import Cursor
from graphapp.store.list_filter import ListFilter
from graphapp.store.runs.job_lists import child_states, list_children
from graphapp.store.runs.unfinished_runs import possible_outputs

_MOST_ANCESTORS = 20
_ANCESTORS_FOR_LINKS = 3
_MOST_FAILED_CHILDREN = 3
_EVENT_KINDS = {kind.name: label for kind, label in KIND_LABELS.items() if kind < Kind.JOB}


@dataclass(frozen=True)
class Part:
    """One job's part in the run."""

    shown: ShownRun
    inputs: list[ShownInput]
    outputs: list[VersionFact]
    unwritten: list[DatasetRef]
    error: dict[str, Any] | None


class RunSubject(Subject):
    kind = "run"

    @property
    def run(self) -> RunFact:
        return self.focus.runs[0]

    @cached_property
    def parts(self) -> list[Part]:
        runs = self.focus.runs
        datasets, accesses = datasets_of(self.history, runs), self.history.accesses(run.row for run in runs)
        errors = self.history.contents(run.error_key for run in runs)
        inputs = inputs_of_runs(self.history, runs, self.at)
        # Where two jobs share a run id and an output, one of them holds the version for both.
        made = {version.dataset for found in datasets.values() for version in found.outputs}
        parts = []
        for run, shown in zip(runs, self.shown(runs), strict=True):
            unwritten = {use.dataset: None for use in accesses[run.row] if use.writes and use.dataset not in made}
            outputs = datasets[run.row].outputs
            parts.append(Part(shown, inputs[run.row], outputs, list(unwritten), errors.get(run.error_key)))
        return parts

    @cached_property
    def possibly_written(self) -> list[DatasetRef]:
        doubtful = [
            part.shown.run
            for part in self.parts
            if (part.shown.silent or part.shown.state in ("FAILED", "ABORTED")) and not part.shown.run.streaming
        ]
        return list({dataset: None for run in doubtful for dataset in possible_outputs(self.history, run)})

    @cached_property
    def ancestors(self) -> list[ShownRun]:
        """The outermost first."""
        return self.shown(ancestors_of(self.history, self.run)[:_MOST_ANCESTORS][::-1])

    @cached_property
    def links(self) -> list[RunLink]:
        nearest = [ancestor.run for ancestor in self.ancestors[::-1][:_ANCESTORS_FOR_LINKS]]
        return links_of(self.history, [*self.focus.runs, *nearest])

    @cached_property
    def tries(self) -> list[tuple[TaskTry, ShownRun]]:
        found = tries_of(self.history, self.run)
        return list(zip((task_try for task_try, _ in found), self.shown([run for _, run in found]), strict=True))

    @cached_property
    def children(self) -> dict[str, int]:
        """How many are in each state."""
        return child_states(self.history, [self.run])[self.run.row]

    @cached_property
    def failed_children(self) -> list[RunFact]:
        if "FAILED" not in self.children:
            return []
        return list_children(self.history, self.run, ListFilter(_MOST_FAILED_CHILDREN, choice="FAILED"))[0]

    @cached_property
    def queries(self) -> list[Query]:
        runs, by_row = self.focus.runs, sql_of(self.history, self.focus.runs)
        statements = {by.row: Query(text, None if by in runs else by) for run in runs for text, by in by_row[run.row]}
        return list(statements.values())

    def facet_groups(self, whole: bool = False) -> list[FacetGroup]:
        runs = self.focus.runs
        facets = run_facets(self.history, (run.row for run in runs), whole=whole)
        accesses = self.history.accesses(run.row for run in runs)
        groups = []
        for run in runs:
            found, of_job = facets[run.row], f" ({run.job.name})" if len(runs) > 1 else ""
            groups.append(FacetGroup(f"{run.job.key}.run", f"Run{of_job}", found.run))
            groups.append(FacetGroup(f"{run.job.key}.job", f"Job{of_job}", found.job))
            for use in accesses[run.row]:
                place, side = (use.writes, use.name_key), "Output" if use.writes else "Input"
                merged = {**found.dataset.get(place, {}), **found.io.get(place, {})}
                key = f"{run.job.key}.{side}.{use.name_key}"
                groups.append(FacetGroup(key, f"{side} {use.dataset.name}{of_job}", merged))
        return groups

    def panel_tabs(self) -> list[Tab]:
        return [*self.sql_tab(), *([] if self.run.placeholder else [self.facets_tab()])]

    def page_tabs(self) -> list[Tab]:
        children = sum(self.children.values())
        family = Tab("family", "Timeline", self._family)
        if children:
            family = Tab(
                "family",
                "Timeline",
                self._family,
                children,
                text_filter="Child's job or run id",
                choice_label="State",
                choices=STATE_LABELS,
            )
        if self.run.placeholder:
            return [family, *self.sql_tab()]
        sides = {"input": "Inputs", "output": "Outputs"}
        count = sum(len(part.inputs) + len(part.outputs) + len(part.unwritten) for part in self.parts)
        datasets = Tab(
            "run-datasets",
            "Inputs and outputs",
            self._datasets,
            count,
            text_filter="Dataset",
            choice_label="Side",
            choices=sides,
        )
        events = Tab("events", "Events", self._events, choice_label="Type", choices=_EVENT_KINDS, time_filter=True)
        return [family, *([datasets] if count else []), *self.sql_tab(), events, self.facets_tab()]

    def _family(self, listing: Listing) -> Context:
        children, total = list_children(self.history, self.run, listing.wanted)
        own = [shown for _, shown in self.tries if shown.run is not self.run] + [part.shown for part in self.parts]
        own.sort(key=lambda shown: shown.run.start)
        # The run's children stand right under it, and its later tries after them.
        split = 1 + max(index for index, shown in enumerate(own) if shown.run.id == self.run.id)
        depth = len(self.ancestors)
        family = [
            *enumerate(self.ancestors),
            *((depth, shown) for shown in own[:split]),
            *((depth + 1, shown) for shown in self.shown(children)),
            *((depth, shown) for shown in own[split:]),
        ]
        repeats = Counter(child.job for child in children)
        tries = task_tries(self.history, [child for child in children if repeats[child.job] > 1])
        tries |= {shown.run.row: task_try for task_try, shown in self.tries if len(self.tries) > 1}
        states = child_states(self.history, children)
        axis = time_axis([shown.run for _, shown in family])
        lanes = [
            {
                "shown": shown,
                "name": _within_parent(shown.run) if level else shown.run.job.name,
                "depth": min(level, 5),
                "bar": bar,
                "task_try": tries.get(shown.run.row),
                "children": sum(states.get(shown.run.row, {}).values()),
            }
            for (level, shown), bar in zip(family, axis.bars, strict=True)
        ]
        return listing.page(children, total) | {"lanes": lanes, "axis": axis}

    def _datasets(self, listing: Listing) -> Context:
        rows: list[dict[str, Any]] = []
        for part in self.parts:
            read = {"side": "input", "part": part}
            wrote = {"side": "output", "part": part}
            rows += [
                read | {"dataset": use.version.dataset, "version": use.version, "input": use} for use in part.inputs
            ]
            rows += [wrote | {"dataset": version.dataset, "version": version} for version in part.outputs]
            rows += [wrote | {"dataset": dataset} for dataset in part.unwritten]
        return listing.cut(
            [row for row in rows if listing.matches(row["dataset"].namespace, row["dataset"].name, choice=row["side"])]
        )

    def _events(self, listing: Listing) -> Context:
        wanted, after = listing.wanted, listing.request.GET.get("after", "")
        position = after or listing.request.GET.get("before", "")
        if position and not re.fullmatch(EVENT_POSITION, position):
            raise BadRequest("This is not a place in the run's events. The link may be incomplete.")
        kind = Kind[wanted.choice] if wanted.choice else None
        namespace = self.run.job.namespace if self.run.shares_id else ""
        events = EventFilter(
            run_id=self.run.run_id, namespace=namespace, kind=kind, since=wanted.since, until=wanted.until
        )
        page = list_events(self.history, events, Cursor(position, newer=bool(after)), wanted.limit)
        rows = [(event, KIND_LABELS[event.kind], KIND_TONES.get(event.kind, "plain")) for event in page.rows]
        return {"rows": rows, "pager": keyset_pager(listing.request, page)}


def _within_parent(run: RunFact) -> str:
    """Airflow and Spark start a job's name with its parent's, which the row above already shows."""
    return (run.job.name.removeprefix(f"{run.parent_job.name}.") if run.parent_job else "") or run.job.name
