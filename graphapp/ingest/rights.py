"""What the current caller may send.

A job reads and writes datasets anywhere, and may be started by another team's job, so those need no right.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from graphapp.access.caller import Caller, Forbidden, Role, current_caller
from graphapp.access.veil import veil
from graphapp.events.event import DELETED, Event, Remark
from graphapp.events.ids import Name, run_key
from graphapp.events.text import quoted
from graphapp.models import sql


def refusals(events: Sequence[Event]) -> dict[int, Remark]:
    """Why each event that the caller may not send is refused, by its index."""
    caller = current_caller()
    if caller.may(Role.WRITE):
        return {}
    users = _jobs_by_run_id(events)
    found = (_name_outside(caller, event) or _foreign_run_id(caller, event, users[event.run_id]) for event in events)
    return {index: remark for index, remark in enumerate(found) if remark}


def require_rights(events: Sequence[Event]) -> None:
    for remark in refusals(events).values():
        raise Forbidden(f"{remark.field}: {remark.reason}")


def _name_outside(caller: Caller, event: Event) -> Remark | None:
    for field, name in _guarded_names(event):
        if not _may_write(caller, name):
            place = f"{quoted(name.name, 200)} in {quoted(name.namespace, 200)}"
            return Remark(field, f"this needs the write role for {place}")
    return None


def _guarded_names(event: Event) -> Iterator[tuple[str, Name]]:
    if event.job:
        yield "job", event.job
    else:
        yield from (("dataset", mention.name) for mention in event.outputs)
    for mention in (*event.inputs, *event.outputs):
        if (links := mention.known.get("symlinks", DELETED)) is not DELETED:
            yield from (("symlinks", end) for target, _ in links for end in (mention.name, target))
        lifecycle = mention.known.get("lifecycleStateChange", DELETED)
        if lifecycle is not DELETED and lifecycle.renamed_from:
            yield from (("lifecycleStateChange", end) for end in (mention.name, lifecycle.renamed_from))


def _foreign_run_id(caller: Caller, event: Event, users: set[Name]) -> Remark | None:
    """Jobs that share a run id are shown as one run, so joining one would change another team's history."""
    if event.job in users or all(_may_write(caller, job) for job in users):
        return None
    return Remark("run.runId", "this id belongs to a run of a job for which you lack the write role")


def _may_write(caller: Caller, name: Name) -> bool:
    return caller.may(Role.WRITE, name.namespace, name.name)


def _jobs_by_run_id(events: Sequence[Event]) -> dict[str, set[Name]]:
    """Placeholders do not count: anyone can make one, by naming a parent."""
    with veil(lifted=True):  # the runs that matter here are those that the caller cannot see
        rows = sql.fetch_in(
            "SELECT r.run_id, j.namespace, j.name, j.id FROM graphapp_run r JOIN graphapp_job j ON j.id = r.job_id "
            "WHERE r.run_key IN ({keys}) AND NOT r.placeholder",
            {run_key(event.run_id) for event in events if event.run_id},
        )
    jobs = defaultdict(set)
    for run_id, *job in rows:
        jobs[run_id].add(Name(*job))
    return jobs
