"""Gather linked signals into incidents, and say when each opened and ended."""

from collections import defaultdict

from graphapp.lineage.incidents.findings import Findings, Outline
from graphapp.lineage.quality.signals import OF_BAD_DATA, Signal


def regroup(findings: Findings) -> list[str]:
    """Group again what is listed for it. Returns the inferred signals that now explain nothing."""
    left = {findings.group_of[signal] for signal in findings.to_group if signal in findings.group_of}
    loose = {*findings.to_group, *(signal for group in left for signal in findings.groups.pop(group))}
    findings.to_group = {}
    joining: dict[str, set[str]] = defaultdict(set)
    for signal in loose:
        findings.group_of.pop(signal, None)
    for signal in loose:
        if signal in findings.signals and signal not in findings.upcoming:
            findings.group_of[signal] = group = _group(findings, signal)
            joining[group].add(signal)
    unneeded = []
    for group in left | joining.keys():
        findings.outlines.pop(group, None)
        if members := findings.groups.get(group, frozenset()) | joining[group]:
            findings.groups[group] = members
            signals = [findings.signals[member] for member in members]
            unneeded += [signal.id for signal in signals if signal.inferred and len(signals) == 1]
            if outline := _outline(findings, group, signals):
                findings.outlines[group] = outline
    return unneeded


def _group(findings: Findings, signal: str) -> str:
    """The id of the signal that the links end at. Those that are late in one stillness share another name."""
    path = [signal]
    while (link := findings.links.get(path[-1])) and link.cause in findings.signals:
        if link.cause in path:  # in a cycle of jobs, each can seem to explain the other
            return min(path[path.index(link.cause) :], key=lambda member: findings.signals[member].order)
        path.append(link.cause)
    if link and link.stillness:
        return "still now" if link.stillness.goes_on else f"still after {link.stillness.last_event}"
    return path[-1]


def is_alarming(signal: Signal) -> bool:
    return not (signal.harmless or signal.inferred or signal.echo_of is not None)


def end_of(findings: Findings, signal: Signal) -> int:
    """When it stopped being trouble: for bad data, when the last of it had been replaced."""
    if signal.kind in OF_BAD_DATA:
        return max((spell.end for spell in findings.spreads.get(signal.id, ())), default=signal.first.time)
    return signal.until


def _outline(findings: Findings, group: str, signals: list[Signal]) -> Outline | None:
    if not (alarming := [signal for signal in signals if is_alarming(signal)]):
        return None
    opened = min(signal.first.time for signal in alarming)
    ended = max(end_of(findings, one) for one in signals if is_alarming(one) or one.kind in OF_BAD_DATA)

    def place(signal: Signal) -> tuple[bool, bool, tuple[int, int, str]]:
        link = findings.links.get(signal.id)
        return signal.id != group, bool(link and link.cause), signal.order

    cause = min(signals, key=place)
    others = sorted((signal for signal in signals if signal is not cause), key=lambda signal: signal.order)
    return Outline((cause.id, *(signal.id for signal in others)), opened, max(opened, ended))
