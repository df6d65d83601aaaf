"""Where a commit arrived both as rows and as real events, the rows say only what the real events leave open."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from graphapp.events.event import Event, Kind, Mention
from graphapp.events.facets.skade import ROW_FACET, SYSTEM_FACET
from graphapp.events.stubs import stub_of
from graphapp.util.ids import Name, name_of

_COMPLETING = (Kind.COMPLETE, Kind.UNTYPED)


def is_row(event: Event) -> bool:
    return event.run_known.get(ROW_FACET) is True


def by_job(events: list[Event]) -> list[list[Event]]:
    """The events of one run id, as each job's part. A row joins the real job of its name, else the first."""
    real_jobs = sorted({event.job for event in events if event.job and not is_row(event)})
    parts: dict[Name, list[Event]] = defaultdict(list)
    for event in events:
        assert event.job is not None
        job = event.job
        if real_jobs and is_row(event) and job not in real_jobs:
            job = next((real for real in real_jobs if real.name == job.name), real_jobs[0])
        parts[job].append(event)
    return list(parts.values())


def reconciled(part: list[Event]) -> list[Event]:
    """One job's events in a run, with its rows cut down to what they add."""
    real = [event for event in part if not is_row(event)]
    if len(real) in (0, len(part)):
        return part
    said = _Said(real)
    return real + [said.remainder(event) for event in part if is_row(event)]


def _keys(groups: Iterable[dict[str, Any] | None]) -> set[str]:
    return {key for group in groups for key in group or ()}


def _without(facets: dict[str, Any] | None, names: set[str]) -> dict[str, Any]:
    return {name: facet for name, facet in (facets or {}).items() if name not in names}


class _Said:
    """What the real events of one job's part in a run have said."""

    def __init__(self, real: list[Event]) -> None:
        assert real[0].job is not None
        self.job = real[0].job
        self.end = max((event for event in real if event.kind in _COMPLETING), key=Event.precedence, default=None)
        self.run_facets = _keys(event.run_known for event in real) - {ROW_FACET}
        self.job_facets = _keys(event.job_known for event in real)
        self.inputs = self._facets_by_name(mention for event in real for mention in event.inputs)
        self.outputs = self._facets_by_name(mention for event in real for mention in event.outputs)
        had_inputs = any(stub.had_inputs for stub in map(stub_of, real) if stub)
        self.has_all_datasets = self.end is not None and bool(self.inputs or self.outputs or had_inputs)

    @staticmethod
    def _facets_by_name(mentions: Iterable[Mention]) -> dict[Name, set[str]]:
        facets: dict[Name, set[str]] = defaultdict(set)
        for mention in mentions:
            facets[mention.name].update(mention.known)
        return dict(facets)

    def remainder(self, row: Event) -> Event:
        end = self.end or row
        return replace(
            row,
            job=self.job,
            time=end.time,
            kind=end.kind,
            run_known=_without(row.run_known, self.run_facets),
            job_known=_without(row.job_known, self.job_facets),
            run_facets=_without(row.run_facets, {ROW_FACET, *self.run_facets}),
            job_facets=_without(row.job_facets, self.job_facets),
            inputs=self._mentions(row, row.inputs, self.inputs),
            outputs=self._mentions(row, row.outputs, self.outputs),
        )

    def _mentions(self, row: Event, mentions: list[Mention], said: dict[Name, set[str]]) -> list[Mention]:
        kept = []
        for mention in mentions:
            name = self._real_name(row, mention)
            if name not in said and (said or self.has_all_datasets):
                continue
            # No real event can carry the kind of a system, so that is always the row's to say.
            taken = set(mention.known) - {SYSTEM_FACET} if self.has_all_datasets else said.get(name, set())
            kept.append(Mention(name, _without(mention.known, taken), _without(mention.facets, taken)))
        return kept

    def _real_name(self, row: Event, mention: Mention) -> Name:
        """A dataset with no instance is in the job's namespace, which the import could only assume."""
        assert row.job is not None
        has_instance = getattr(mention.known.get(SYSTEM_FACET), "instance", None)
        if has_instance or mention.name.namespace != row.job.namespace:
            return mention.name
        return name_of(self.job.namespace, mention.name.name)
