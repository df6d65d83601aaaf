"""What the current caller may send.

A job may read any dataset, and may be started by another team's job, so those need no right.
"""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphapp.access.caller import Caller, Forbidden, Role, current_caller
from graphapp.events.event import DELETED, Event, Remark
from graphapp.events.stubs import lasting_job
from graphapp.util.ids import Name
from graphapp.util.text import quoted


class Need(NamedTuple):
    """A right that an event takes, and the field that takes it."""

    field: str
    name: Name
    role: Role

    def is_met_by(self, caller: Caller) -> bool:
        return caller.may(self.role, self.name.namespace, self.name.name)


def refusals(events: Sequence[Event]) -> dict[int, Remark]:
    """Why each event that the caller may not send is refused, by its index."""
    caller = current_caller()
    if caller.may(Role.WRITE):
        return {}
    found = (first_unmet_need(caller, event) for event in events)
    return {index: _explain(caller, need) for index, need in enumerate(found) if need}


def require_rights(events: Sequence[Event]) -> None:
    for remark in refusals(events).values():
        raise Forbidden(f"{remark.field}: {remark.reason}")


def first_unmet_need(caller: Caller, event: Event) -> Need | None:
    return next((need for need in _needs(event) if not need.is_met_by(caller)), None)


def lacks_only_datasets(caller: Caller, event: Event) -> bool:
    """Whether a refused event is of a token's own job, and so is worth holding until an admin decides."""
    need = first_unmet_need(caller, event)
    return caller.token_id is not None and need is not None and need.field not in ("job", "dataset")


def _needs(event: Event) -> Iterator[Need]:
    if event.job:
        yield Need("job", event.job, Role.WRITE)
        if (lasting := lasting_job(event)) and lasting != event.job:
            yield Need("job", lasting, Role.WRITE)
    else:
        yield from (Need("dataset", mention.name, Role.WRITE) for mention in event.outputs)
    for mention in (*event.inputs, *event.outputs):
        # Whoever may read one name of a dataset may read it all, so a link takes more than an output does.
        if (links := mention.known.get("symlinks", DELETED)) is not DELETED:
            yield from (Need("symlinks", end, Role.WRITE) for target, _ in links for end in (mention.name, target))
        lifecycle = mention.known.get("lifecycleStateChange", DELETED)
        if lifecycle is not DELETED and lifecycle.renamed_from:
            yield from (
                Need("lifecycleStateChange", end, Role.OUTPUT) for end in (mention.name, lifecycle.renamed_from)
            )
    yield from (Need("outputs", mention.name, Role.OUTPUT) for mention in event.outputs)


def _explain(caller: Caller, need: Need) -> Remark:
    place = f"{quoted(need.name.name, 200)} in {quoted(need.name.namespace, 200)}"
    reason = f"this needs the write role for {place}"
    if caller.token_id:
        flag = "--outputs" if need.role is Role.OUTPUT else "--namespace"
        command = f"lineage-viewer token give {caller.token_id} {shlex.quote(f'{flag}={need.name.namespace[:200]}')}"
        reason += f". An admin can allow it on the Tokens page, or with: {command}"
    return Remark(need.field, reason)
