"""One copy of the findings for each process, which every question brings up to date and all of them share."""

import threading
import time
from dataclasses import dataclass

import msgspec
from django.conf import settings

from graphapp.lineage.incidents import judging
from graphapp.lineage.incidents.findings import Findings
from graphapp.store.health import saved
from graphapp.store.history import History
from graphapp.store.log_mark import end_of_log, is_in_log
from graphapp.store.security.unfiltered import judging_health
from graphapp.util.deadline_check import taking_turns
from graphapp.util.times import now_micros

# Further behind than this, it is quicker to start from the saved copy.
_EVENTS_WORTH_LOADING = 5000


@dataclass
class _Shared:
    findings: Findings
    revision: int = -1
    read_at: float = 0  # by the monotonic clock, a time by which its snapshot had been taken
    is_published: bool = False


_shared = _Shared(Findings(epoch=-1))
_lock = threading.Lock()


def current_findings(history: History, at: int | None = None) -> Findings:
    """They are at least as new as the history. They cover all that any reader may see, so show them through `Sight`."""
    known: dict[int | None, Findings] = history.memo("findings")
    if at not in known:
        with judging_health():
            if None not in known:
                with taking_turns(_lock):
                    known[None] = _brought_up_to_date(history)
            known[at] = findings = known[None]
            if at is not None and at > max(findings.clock, findings.next_due):
                known[at] = findings = findings.copy()
                judging.note_the_time(findings, at)
                judging.do_what_is_listed(findings)
    return known[at]


def save_findings(findings: Findings) -> None:
    """For the next process to start from."""
    data = msgspec.msgpack.encode((_form(), msgspec.Raw(msgspec.msgpack.encode(findings))))
    saved.save(data, findings.epoch, findings.mark.row)


def _form() -> str:
    return " ".join((settings.LINEAGE_RELEASE, *Findings.__struct_fields__))


def forget_findings() -> None:
    """As if this process had just started."""
    with _lock:
        _shared.findings, _shared.read_at = Findings(epoch=-1), 0


def _brought_up_to_date(history: History) -> Findings:
    findings, now = _shared.findings, now_micros()
    revision, end = history.revision, end_of_log()
    # Whoever had the turn before may have seen later events than this reader can, and has then done its work too.
    if _shared.read_at >= history.opened and _shared.revision > revision:
        if findings.is_complete:
            return findings
        findings = Findings(epoch=-1)
    if (revision, end) == (_shared.revision, findings.mark) and findings.epoch >= 0 and findings.next_due >= now:
        return findings
    epoch, saved_row = saved.epoch_and_last_event()
    if findings.epoch != epoch or not is_in_log(findings.mark):
        findings = Findings(epoch)
    if saved_row > findings.mark.row + (_EVENTS_WORTH_LOADING if findings.mark.row and findings.is_complete else -1):
        findings = _saved_findings(epoch) or findings
    if findings is _shared.findings and _shared.is_published:
        findings = findings.copy()
    _shared.findings, _shared.is_published, _shared.revision = findings, False, -1
    judging.note_what_changed(History(), findings, end)
    judging.note_the_time(findings, now)
    judging.do_what_is_listed(findings)
    _shared.is_published, _shared.revision, _shared.read_at = True, revision, time.monotonic()
    return findings


def is_saved_by_another_release() -> bool:
    return (data := saved.load()) is not None and _body(data) is None


def _body(data: bytes) -> msgspec.Raw | None:
    form, body = msgspec.msgpack.decode(data, type=tuple[str, msgspec.Raw])
    return body if form == _form() else None


def _saved_findings(epoch: int) -> Findings | None:
    """None unless this release saved them, from this store's events."""
    if (data := saved.load()) is None or (body := _body(data)) is None:
        return None
    try:
        findings = msgspec.msgpack.decode(body, type=Findings)
    except msgspec.ValidationError:
        return None
    return findings if findings.epoch == epoch and is_in_log(findings.mark) else None
