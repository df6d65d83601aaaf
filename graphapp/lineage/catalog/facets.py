"""Facets as they were sent, merged from the events in the log.

Unless `whole` is asked for, a facet over 64 kB gives way to a note of its size, and is never read.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from graphapp.events.event import Event, Facets, Mention
from graphapp.events.facets.sizes import LARGE_FACET_BYTES, abridged
from graphapp.events.merging import merge_facets
from graphapp.lineage.catalog.descriptions import Description
from graphapp.models import Run
from graphapp.store import log
from graphapp.store.datasets.reports import Report
from graphapp.store.history import History
from graphapp.store.runs.jobs import latest_run, latest_statements
from graphapp.store.text_matching import among

RunDataset = tuple[bool, int]  # whether it is an output, and the key of its name


@dataclass
class RunFacets:
    run: Facets = field(default_factory=dict)
    job: Facets = field(default_factory=dict)
    dataset: dict[RunDataset, Facets] = field(default_factory=dict)
    io: dict[RunDataset, Facets] = field(default_factory=dict)  # inputFacets or outputFacets


def _merged(events: list[Event], whole: bool) -> RunFacets:
    might_be_large = not whole and any(len(event.data) > LARGE_FACET_BYTES for event in events)

    def merge(ordered: Iterable[Facets | None]) -> Facets:
        return abridged(merge_facets(ordered)) if might_be_large else merge_facets(ordered)

    mentions: dict[RunDataset, list[Mention]] = {}
    for event in events:
        for writes, side in ((False, event.inputs), (True, event.outputs)):
            for mention in side:
                mentions.setdefault((writes, mention.name.key), []).append(mention)
    return RunFacets(
        merge(event.run_facets for event in events),
        merge(event.job_facets for event in events),
        {place: merge(mention.facets for mention in found) for place, found in mentions.items()},
        {place: merge(mention.io_facets for mention in found) for place, found in mentions.items()},
    )


def run_facets(history: History, run_rows: Iterable[int], *, whole: bool = False) -> dict[int, RunFacets]:
    rows = Run.objects.filter(id__in=among(keys)).values_list("id", "memo") if (keys := set(run_rows)) else ()
    memos = {row: log.Memo.decode(bytes(memo)) if memo else None for row, memo in rows}
    events = log.read_run_events(memos, keep_facets=True, whole=whole)
    return {row: _merged(found, whole) for row, found in events.items()}


def _event_facets(event_rows: Iterable[int], whole: bool) -> dict[int, RunFacets]:
    """An event that the reader may not see is left out."""
    events = log.read_events(set(event_rows), keep_facets=True, whole=whole)
    return {row: _merged([event], whole) for row, event in events.items()}


def job_facets(history: History, job_keys: Sequence[int], *, whole: bool = False) -> dict[int, Facets]:
    """Those of each job's latest run and latest job event, the later winning."""
    runs, statements = latest_run(history, job_keys), latest_statements(history, job_keys)
    of_runs = run_facets(history, (run.row for run in runs.values()), whole=whole)
    of_events = _event_facets((statement.event_row for statement in statements.values()), whole)
    dated: dict[int, list[tuple[int, Facets]]] = {key: [] for key in job_keys}
    for key, run in runs.items():
        dated[key].append((run.last_event, of_runs[run.row].job))
    for key, statement in statements.items():
        dated[key].append((statement.time, of_events.get(statement.event_row, RunFacets()).job))
    return {
        key: merge_facets(facets for _, facets in sorted(found, key=lambda pair: pair[0]))
        for key, found in dated.items()
    }


def dataset_facets(history: History, descriptions: Sequence[Description], *, whole: bool = False) -> list[Facets]:
    """The facets of the reports behind each description."""
    reports = [report for description in descriptions for report in description.reports]
    of_runs = run_facets(history, (report.run_row for report in reports if report.run_row is not None), whole=whole)
    of_events = _event_facets((report.event_row for report in reports if report.event_row is not None), whole)

    def reported(report: Report) -> list[Facets]:
        if report.event_row is not None:
            return [of_events.get(report.event_row, RunFacets()).dataset.get((True, report.name_key or 0), {})]
        if report.run_row is None:
            return []
        found, place = of_runs[report.run_row], (report.writes, report.name_key or 0)
        # How much one reader took says nothing of the dataset, but what the writer made does.
        return [found.dataset.get(place, {}), found.io.get(place, {}) if report.writes else {}]

    return [
        merge_facets(facets for report in description.reports for facets in reported(report))
        for description in descriptions
    ]
