"""Places that correspond on the two sides of a diff."""

from dataclasses import dataclass, field
from typing import NamedTuple

from graphapp.lineage.graph.run_edges import RunPath
from graphapp.lineage.graph.walk import WalkState
from graphapp.store.facts import AccessFact, DatasetRef, RunFact, VersionFact


class Input(NamedTuple):
    access: AccessFact
    states: list[WalkState]  # one for each version read, oldest first

    @property
    def versions(self) -> list[VersionFact]:
        return [state.node.version for state in self.states if state.node.version]


@dataclass
class Step:
    """A version with the run that made it, or a run in focus, or one output of that run."""

    node_id: str
    datasets: list[DatasetRef]  # the version's, or all that the run in focus writes
    time: int | None  # when the reader below had ended, or the time asked for
    version: VersionFact | None = None
    run: RunFact | None = None
    run_path: RunPath | None = None  # None where there is no run to cross
    read: AccessFact | None = None  # what the reader below reported
    write: AccessFact | None = None
    inputs: dict[DatasetRef, Input] | None = None  # None until the run is crossed


@dataclass(eq=False)
class Pair:
    before: Step
    after: Step
    below: "Pair | None" = None  # where the walk came from
    is_dataset: bool = True  # False for a run in focus, whose outputs are pairs of their own
    distance: int = 0
    same_inputs: list[tuple[Input, Input]] = field(default_factory=list)
    added: list[DatasetRef] = field(default_factory=list)
    removed: list[DatasetRef] = field(default_factory=list)

    @property
    def runs(self) -> tuple[RunFact, RunFact] | None:
        """Both runs, if they were crossed and are not one and the same."""
        before, after = self.before.run, self.after.run
        return (
            (before, after) if before and after and before.row != after.row and self.after.inputs is not None else None
        )

    @property
    def name(self) -> str:
        """What to call it in a summary."""
        step = self.after
        return step.run.job.name if step.run and len(step.datasets) != 1 else step.datasets[0].name


def paired_states(before: Input, after: Input) -> list[tuple[WalkState, WalkState]]:
    """A read of partitions has several versions. The pairs are the same whichever side is `from`.

    Each version of the later read goes with itself, else with the one of the same partitions, else with the newest.
    """
    positions = [[version.position for version in reversed(side.versions)] for side in (before, after)]
    if positions[0] > positions[1]:
        return [(old, new) for new, old in paired_states(after, before)]
    by_version = {state.node.id: state for state in before.states}
    by_partitions = {state.partitions: state for state in before.states}
    return [
        (by_version.get(state.node.id) or by_partitions.get(state.partitions) or before.states[-1], state)
        for state in after.states
    ]
