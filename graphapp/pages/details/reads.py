"""A run's inputs, each with how its version is known."""

from collections.abc import Sequence
from typing import NamedTuple

from graphapp.lineage.binding import Read, bind
from graphapp.lineage.facts import VersionFact
from graphapp.lineage.history import History
from graphapp.lineage.run_details import Input


class Reason(NamedTuple):
    brief: str
    explanation: str


REASONS = {
    "label": Reason("reported by the run", "The run named this version by its label."),
    "current": Reason("current when the run started", "It was the newest version when the run started."),
    "carried": Reason(
        "current at that moment",
        "A view or stream passes data on as it arrives, and this was the newest version at that moment.",
    ),
    "initial": Reason(
        "no write had been reported",
        "No write to it had been reported when the run ended, so the run read whatever was there already.",
    ),
    "overtaken": Reason(
        "uncertain",
        "This version was the newest when the run started, but another was written before the run ended. "
        "The run did not say which it read, and may have seen either.",
    ),
    "landed": Reason(
        "uncertain",
        "No version existed when the run started, and this one was written while it ran. "
        "The run may have read it, or whatever was there before.",
    ),
}


class ShownInput(NamedTuple):
    version: VersionFact
    reason: Reason
    uncertain: bool
    partitions: list[str]


def explained(history: History, inputs: Sequence[Input]) -> list[ShownInput]:
    """The uncertain ones first, so that a shortened list still has them."""
    details = history.contents(read.access.details_key for read in inputs)
    shown = [
        ShownInput(
            read.version,
            REASONS[read.edge.reason or "current"],
            read.edge.reason in ("overtaken", "landed"),
            details.get(read.access.details_key, {}).get("partitions", []),
        )
        for read in inputs
    ]
    return sorted(shown, key=lambda read: not read.uncertain)


def carried_at(history: History, inputs: Sequence[Input], time: int) -> list[Input]:
    """What a view or stream was passing on at an instant."""
    reads = [Read(read.access.dataset, read.access.run_row, time, time, carried=True) for read in inputs]
    return [Input(read.access, *binding) for read, binding in zip(inputs, bind(history, reads), strict=True)]
