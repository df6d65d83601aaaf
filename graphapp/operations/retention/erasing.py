"""Erase a namespace or a run for good. What was asked for is recorded first, so an interrupted erasure goes on."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from graphapp.access import audit
from graphapp.access.caller import Role, current_caller
from graphapp.events.decoding import decode
from graphapp.events.erasing import Redaction, Subject
from graphapp.events.event import Event
from graphapp.events.parse import parse_event
from graphapp.ingest.batch import store
from graphapp.ingest.fold.reused_ids import earlier_uses, id_as_sent
from graphapp.lineage.errors import BadQuestion, NotFound
from graphapp.lineage.node_ids import find_run
from graphapp.models import Dataset, Erasure, Namespace, NamespaceNote, Service
from graphapp.models.db import disk_space, sql
from graphapp.operations.rebuild import require_room
from graphapp.operations.retention import erasing_records, event_removal, exclusive_work
from graphapp.store import leases, log
from graphapp.store.health.saved import note_rewrite
from graphapp.store.history import History
from graphapp.store.retention.events import Identity, event_rows, events_of_runs, run_rows, senders_of
from graphapp.store.security.event_filter import as_sent
from graphapp.store.write_lock import write_transaction
from graphapp.util.ids import Name, key_of, normal_run_id
from graphapp.util.secrets.url_credentials import without_credentials
from graphapp.util.text import plural, storable

_UNITS_PER_STEP = 100
_NAMES_LISTED = 10
_WORK = "The erasure"

_Unit = str | Identity  # a run id, or a job or dataset event


@dataclass
class Erased:
    removed: int = 0
    redacted: int = 0


@dataclass
class Preview:
    """What an erasure would do."""

    events: Erased = field(default_factory=Erased)
    runs: set[str] = field(default_factory=set)  # that go
    jobs: set[Name] = field(default_factory=set)  # whose events go
    datasets: set[Name] = field(default_factory=set)  # that go with the namespace, or lose the run's versions
    redacted_jobs: set[Name] = field(default_factory=set)
    others: dict[str, int] = field(default_factory=dict)  # rows outside the log, by a noun

    def deletions(self) -> list[str]:
        """In words, a line for each kind."""
        counts = {"event": self.events.removed, "run": len(self.runs), **self.others}
        return [plural(count, noun) for noun, count in counts.items() if count or noun == "event"]

    def names(self) -> dict[str, list[str]]:
        """The first few of each kind, by a heading."""
        kinds = {
            "Jobs whose events are deleted": self.jobs,
            "Datasets that go, or lose a version": self.datasets,
            "Jobs whose events stay, without the erased names": self.redacted_jobs,
        }
        return {heading: _first_few(names) for heading, names in kinds.items() if names}


def _first_few(names: set[Name]) -> list[str]:
    rest = [f"and {len(names) - _NAMES_LISTED:,} more"] if len(names) > _NAMES_LISTED else []
    return [f"{name} in {namespace}" for namespace, name, _ in sorted(names)[:_NAMES_LISTED]] + rest


def fingerprint(subject: str) -> str:
    """What the audit log calls it, so that the log does not keep the name."""
    return f"sha256:{hashlib.sha256(subject.encode()).hexdigest()[:16]}"


def subject_of(erasure: Erasure) -> Subject:
    return Subject(erasure.subject, erasure.kind == Erasure.Kind.RUN, erasure.namespace)


def _find_subject(kind: str, name: str) -> Subject:
    """Raises Forbidden, NotFound, or Ambiguous for a run id that several namespaces use."""
    current_caller().require(Role.ADMIN)
    is_run = kind == Erasure.Kind.RUN
    name = normal_run_id(storable(name)) if is_run else without_credentials(storable(name))
    # Its rows may be gone already.
    for unfinished in map(subject_of, Erasure.objects.filter(kind=kind)):
        if unfinished.label == name:
            return unfinished
    if is_run:
        parts = find_run(History(), name).runs
        if (sent := id_as_sent(parts[0].run_id)) != parts[0].run_id:
            raise BadQuestion(
                f"That is one of several runs sent as {sent!r}. They can only be erased together, by that id."
            )
        is_shared = len(run_rows({parts[0].run_id})) > len(parts)
        return Subject(parts[0].run_id, is_run, parts[0].job.namespace if is_shared else "")
    named = (model.objects.filter(id=key_of(name)) for model in (Namespace, NamespaceNote))
    if not any(rows.exists() for rows in (*named, Service.objects.filter(namespace_key=key_of(name)))):
        raise NotFound(f"There is no namespace {name!r}.")
    return Subject(name, is_run)


def preview_erasure(kind: str, name: str) -> Preview:
    """It reads the whole log, and changes nothing. Raises Forbidden or a LineageError."""
    subject = _find_subject(kind, name)
    eraser, preview = _Eraser(subject), Preview(others=erasing_records.count(subject))
    if not subject.is_run:
        named = Dataset.objects.filter(namespace_key=key_of(subject.name)).values_list("namespace", "name", "id")
        preview.datasets = {Name(*name) for name in named}
    with as_sent():
        for units in sql.chunks(eraser.affected_units(), _UNITS_PER_STEP):
            for _, event, rest in eraser.outcomes(units):
                jobs = [event.job] if event.job else []
                if rest is None:
                    preview.events.removed += 1
                    preview.runs.update(filter(None, [event.run_id]))
                    preview.jobs.update(jobs)
                    preview.datasets.update(output.name for output in event.outputs)
                elif rest is not event:
                    preview.events.redacted += 1
                    preview.redacted_jobs.update(jobs)
    return preview


def request_erasure(kind: str, name: str) -> None:
    """Raises Forbidden, a LineageError or NoRoom."""
    subject = _find_subject(kind, name)
    require_room(_WORK)
    with write_transaction():
        if Erasure.objects.get_or_create(kind=kind, subject=subject.name, namespace=subject.namespace)[1]:
            audit.record(f"erase {kind}", fingerprint(subject.label))


def finish_erasures() -> Erased:
    """Raises Busy while a prune, another erasure or a rebuild runs, and NoRoom."""
    counts = Erased()
    with exclusive_work.alone(_WORK) as lease, as_sent():
        while erasure := Erasure.objects.order_by("id").first():
            require_room(_WORK)
            subject = subject_of(erasure)
            # First, while the names that its rows belong to can still be looked up.
            erasing_records.erase(subject, lambda: disk_space.require_room_to_write(_WORK))
            _Eraser(subject).erase(lease, counts)
            exclusive_work.rebuild_if_owed()
            erasure.delete()
    return counts


class _Eraser:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject

    def affected_units(self) -> list[_Unit]:
        """Only the log knows every mention: one in a facet that we do not interpret has no row."""
        units: dict[_Unit, None] = {}
        for _, events in log.blocks_after(0):
            for event in events:
                if _unit_of(event) not in units and self.subject.concerns(event):
                    units[_unit_of(event)] = None
        return list(units)

    def outcomes(self, units: list[_Unit]) -> Iterator[tuple[int, Event, Event | None]]:
        """The row of each of their events, the event, and what is to be left of it."""
        rows = [*events_of_runs(run_rows(_run_ids(units))), *_other_rows(units)]
        by_unit: dict[_Unit, dict[int, Event]] = defaultdict(dict)
        for row, data in log.read_bytes(rows).items():
            event = parse_event(data)
            by_unit[_unit_of(event)][row] = event
        for events in by_unit.values():
            redaction = Redaction(self.subject)
            for event in events.values():
                redaction.note(decode(event.data)[0])
            for row, event in events.items():
                yield row, event, None if self.subject.owns(event) else _redacted(event, redaction)

    def erase(self, lease: leases.Holder, counts: Erased) -> None:
        for units in sql.chunks(self.affected_units(), _UNITS_PER_STEP):
            disk_space.require_room_to_write(_WORK)
            with write_transaction():
                lease.renew()
                self._step(units, counts)

    def _step(self, units: list[_Unit], counts: Erased) -> None:
        outcomes = list(self.outcomes(units))
        senders = senders_of(row for row, _, _ in outcomes)
        staying: dict[str, list[Event]] = defaultdict(list)
        for row, event, rest in outcomes:
            if rest is None:
                counts.removed += 1
            else:
                counts.redacted += rest is not event
                staying[senders[row]].append(rest)
        event_removal.Going(_run_ids(units), _other_rows(units)).remove()
        note_rewrite()
        store(staying)


def _unit_of(event: Event) -> _Unit:
    return event.run_id or (event.time, event.digest)


def _run_ids(units: list[_Unit]) -> set[str]:
    sent = {unit for unit in units if isinstance(unit, str)}
    return sent | {run.run_id for run in earlier_uses(sent)}


def _other_rows(units: list[_Unit]) -> list[int]:
    return event_rows([unit for unit in units if not isinstance(unit, str)])


def _redacted(event: Event, redaction: Redaction) -> Event:
    """The event itself, if nothing in it must change."""
    document = decode(event.data)[0]
    rest = redaction.redacted(document)
    if rest == document:
        return event
    if event.run_id:
        # An id that came from the event's content must not change with it.
        rest["run"] = {**(rest.get("run") or {}), "runId": event.run_id}
    return parse_event(msgspec.json.encode(rest))
