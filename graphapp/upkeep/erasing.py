"""Erase a namespace or a run for good. What was asked for is recorded first, so an interrupted erasure goes on."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import msgspec

from graphapp.access import audit
from graphapp.access.caller import Role, current_caller
from graphapp.events.decoding import decode
from graphapp.events.event import Event
from graphapp.events.ids import key_of, normal_run_id
from graphapp.events.parse import parse_event
from graphapp.events.redaction import redacted, references, words_pattern
from graphapp.events.text import storable
from graphapp.ingest import blocks, log, rebuild_state
from graphapp.ingest.batch import store
from graphapp.ingest.lock import write_transaction
from graphapp.lineage.errors import NotFound
from graphapp.models import Erasure, Namespace, NamespaceNote, Service, sql
from graphapp.upkeep import leftovers, removal, removing

_UNITS_PER_STEP = 100

_Unit = str | removal.Identity  # a run id, or a job or dataset event


@dataclass
class Erased:
    removed: int = 0
    redacted: int = 0


def fingerprint(subject: str) -> str:
    """What the audit log calls it, so that the log does not keep the name."""
    return f"sha256:{hashlib.sha256(subject.encode()).hexdigest()[:16]}"


def find_subject(kind: str, subject: str) -> str:
    """As it is stored. Raises Forbidden or NotFound."""
    current_caller().require(Role.ADMIN)
    subject = storable(subject)
    if kind == Erasure.Kind.RUN:
        subject = normal_run_id(subject)
        known = bool(removal.run_rows({subject}))
    else:
        named = (model.objects.filter(id=key_of(subject)) for model in (Namespace, NamespaceNote))
        known = any(rows.exists() for rows in (*named, Service.objects.filter(namespace_key=key_of(subject))))
    if not (known or Erasure.objects.filter(kind=kind, subject=subject).exists()):
        raise NotFound(f"There is no {kind} {subject!r}.")
    return subject


def request_erasure(kind: str, subject: str) -> None:
    subject = find_subject(kind, subject)
    with write_transaction():
        if Erasure.objects.get_or_create(kind=kind, subject=subject)[1]:
            audit.record(f"erase {kind}", fingerprint(subject))


def finish_erasures() -> Erased:
    """Raises Busy while a prune, another erasure or a rebuild runs."""
    counts = Erased()
    with removing.alone("The erasure"):
        while erasure := Erasure.objects.order_by("id").first():
            eraser = _Eraser(erasure.kind, erasure.subject, counts)
            # First, while the names that its rows belong to can still be looked up.
            leftovers.erase(erasure.kind, erasure.subject)
            eraser.erase()
            removing.rebuild_if_owed()
            erasure.delete()
        rebuild_state.clear_leftovers()
    return counts


@dataclass
class _Eraser:
    kind: str
    subject: str
    counts: Erased
    words: dict[_Unit, set[str]] = field(default_factory=dict)  # for each that is affected, what it must not say

    def erase(self) -> None:
        # Only the log knows every mention: one in a facet that we do not interpret has no row.
        last = 0
        while page := sql.fetch("SELECT id, data FROM graphapp_block WHERE id > %s ORDER BY id LIMIT 32", (last,)):
            last = page[-1][0]
            for record in (record for _, data in page for record in blocks.unpack(data)):
                self._note(parse_event(record))
        for units in sql.chunks(self.words, _UNITS_PER_STEP):
            with write_transaction():
                self._step(units)

    def _is_reference(self, value: dict[str, Any]) -> bool:
        if self.kind == Erasure.Kind.NAMESPACE:
            return value.get("namespace") == self.subject
        return "runId" in value and normal_run_id(str(value["runId"])) == self.subject

    def _belongs(self, event: Event) -> bool:
        if self.kind == Erasure.Kind.RUN:
            return event.run_id == self.subject
        owners = [event.job] if event.job else [output.name for output in event.outputs]
        return any(owner.namespace == self.subject for owner in owners)

    def _note(self, event: Event) -> None:
        found = list(references(decode(event.data)[0], self._is_reference))
        if found or self._belongs(event):
            words = self.words.setdefault(event.run_id or (event.time, event.digest), {self.subject})
            for name in (one["name"] for one in found if type(one.get("name")) is str and one["name"]):
                # SQL often leaves out the database and the schema.
                words |= {name, re.split(r"[./]", name)[-1] or name}

    def _step(self, units: list[_Unit]) -> None:
        runs = removal.run_rows({unit for unit in units if isinstance(unit, str)})
        others = removal.event_rows([unit for unit in units if not isinstance(unit, str)])
        rows = [*removal.events_of_runs(runs), *others]
        sent_by = "SELECT e.id, b.sender FROM graphapp_event e JOIN graphapp_block b ON b.id = e.block_id"
        senders: dict[int, str] = dict(sql.fetch_in(f"{sent_by} WHERE e.id IN ({{keys}})", rows))
        staying: dict[str, list[Event]] = defaultdict(list)
        for row, data in log.read_bytes(rows).items():
            event = parse_event(data)
            if self._belongs(event):
                self.counts.removed += 1
            else:
                staying[senders[row]].append(self._redacted(event))
        removal.remove(set(runs.values()), others)
        store(staying)

    def _redacted(self, event: Event) -> Event:
        document = decode(event.data)[0]
        words = words_pattern(self.words[event.run_id or (event.time, event.digest)])
        rest = redacted(document, self._is_reference, words)
        if rest == document:
            return event
        self.counts.redacted += 1
        if event.run_id:
            # An id that came from the event's content must not change with it.
            rest["run"] = {**(rest.get("run") or {}), "runId": event.run_id}
        return parse_event(msgspec.json.encode(rest))
