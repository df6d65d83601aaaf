"""Gather linked signals into incidents, and say when each opened and ended."""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable
from itertools import filterfalse

from graphapp.lineage.incidents.findings import Findings, Link, Outline
from graphapp.lineage.quality.signals import OF_BAD_DATA, Signal
from graphapp.models.db.sql import AFTER_ALL

_UNLINKED = Link()


def regroup(findings: Findings) -> list[str]:
    """Group again what is listed for it, and what that explains. Returns the inferred signals that explain nothing.

    An outage makes one group of every dataset, so its other members are not sorted again.
    """
    moved, findings.to_group = set(findings.to_group), {}
    for signal in (waiting := list(moved)):  # which grows
        waiting += (further := findings.explained_by.get(signal, frozenset()) - moved)
        moved |= further
    joining: dict[str, list[str]] = defaultdict(list)
    left = {findings.group_of.pop(signal) for signal in moved if signal in findings.group_of}
    for signal in moved:
        findings.lasting.pop(signal, None)
        findings.not_plain.pop(signal, None)
        if signal in findings.signals and signal not in findings.upcoming:
            _index(findings, findings.signals[signal])
            findings.group_of[signal] = group = _group(findings, signal)
            joining[group].append(signal)
    unneeded = []
    for group in left | joining.keys():
        findings.outlines.pop(group, None)
        members = list(filterfalse(moved.__contains__, findings.groups.pop(group, ())))
        for signal in joining[group]:
            insort(members, signal, key=lambda member: findings.signals[member].order)
        if members:
            findings.groups[group] = tuple(members)
            unneeded += members if len(members) == 1 and findings.signals[members[0]].inferred else []
            if outline := _outline(findings, group, members):
                findings.outlines[group] = outline
    return unneeded


def _index(findings: Findings, signal: Signal) -> None:
    if signal.kind == "schema_changed" or max(signal.until, end_of(findings, signal)) > findings.clock:
        findings.lasting[signal.id] = None
    if signal.echo_of is not None or signal.occurrences[-1].time >= findings.clock:
        findings.not_plain[signal.id] = None


def _group(findings: Findings, signal: str) -> str:
    """The id of the signal that the links end at. Those that are late in one stillness share another name."""
    path = [signal]
    while (link := findings.links.get(path[-1], _UNLINKED)).cause in findings.signals and link.cause:
        if link.cause in path:  # in a cycle of jobs, each can seem to explain the other
            return min(path[path.index(link.cause) :], key=lambda member: findings.signals[member].order)
        path.append(link.cause)
    if link.stillness:
        return "still now" if link.stillness.goes_on else f"still after {link.stillness.last_event}"
    return path[-1]


def is_alarming(signal: Signal) -> bool:
    return not (signal.harmless or signal.inferred or signal.echo_of is not None)


def end_of(findings: Findings, signal: Signal) -> int:
    """When it stopped being trouble: for bad data, when the last of it had been replaced."""
    if signal.kind in OF_BAD_DATA:
        return max((spell.end for spell in findings.spreads.get(signal.id, ())), default=signal.first.time)
    return signal.until


def _outline(findings: Findings, group: str, members: list[str]) -> Outline | None:
    opened = AFTER_ALL
    for one in filter(is_alarming, map(findings.signals.__getitem__, members)):
        if one.first.start > opened:  # nothing is known before it begins
            break
        opened = min(opened, one.first.time)
    if opened == AFTER_ALL:
        return None
    signals = map(findings.signals.__getitem__, members)
    ended = _latest(end_of(findings, one) for one in signals if is_alarming(one) or one.kind in OF_BAD_DATA)
    unexplained = (member for member in members if not findings.links.get(member, _UNLINKED).cause)
    place = members.index(group if group in findings.signals else next(unexplained))
    members.insert(0, members.pop(place))
    return Outline(tuple(members), opened, max(opened, ended))


def _latest(times: Iterable[int]) -> int:
    latest = 0
    for time in times:
        if (latest := max(latest, time)) == AFTER_ALL:
            break
    return latest
