"""Find the later versions that still hold bad data. It stays in a table until a write replaces it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from graphapp.events.write_modes import Mode
from graphapp.lineage.impact.findings import Fate
from graphapp.store.datasets.earlier_loads import builds_on_earlier, versions_until_replaced
from graphapp.store.datasets.replacing_writes import next_whole_writes
from graphapp.store.datasets.versions import next_versions_so_far
from graphapp.store.facts import VersionFact
from graphapp.store.history import History

# No read names this partition, so a walk that follows it reaches only the readers of the whole table.
WHOLE_TABLE_ONLY = frozenset({0})


@dataclass
class RetainedData:
    fate: Fate
    # Later versions whose readers also get the bad data, each with the partitions that hold it, if not all.
    carriers: list[tuple[VersionFact, frozenset[int]]] = field(default_factory=list)
    # Those among them that added to the bad rows. The others wrote other partitions, and are clean themselves.
    holders: list[VersionFact] = field(default_factory=list)
    cut: bool = False
    meets_unknown: bool = False  # a write of unknown mode follows those


class LaterWrites:
    """The writes that followed bad versions. Each stretch is loaded once, as a table has many bad versions in a row."""

    def __init__(self, history: History, limit: int) -> None:
        self.history = history
        self.limit = limit
        self._stretches: dict[VersionFact, tuple[list[VersionFact], int]] = {}
        self._is_replaced: dict[VersionFact, bool] = {}  # for each write of unknown mode: by any later one

    def load(self, versions: Sequence[VersionFact]) -> None:
        missing = [version for version in dict.fromkeys(versions) if version not in self._stretches]
        for version, following in zip(missing, next_versions_so_far(self.history, missing), strict=True):
            if following is None or not builds_on_earlier(following):
                self._stretches[version] = ([following] if following else [], 0)
        while missing := [version for version in missing if version not in self._stretches]:
            newest_first = sorted(missing, key=lambda version: version.position, reverse=True)
            earliest = list({version.dataset: version for version in newest_first}.values())
            found = versions_until_replaced(self.history, earliest, self.limit + 1)
            for version, stretch in zip(earliest, found, strict=True):
                for start, member in enumerate([version, *stretch[:-1]]):
                    if start and not builds_on_earlier(member):
                        break
                    self._stretches[member] = (stretch, start)
        ends = {stretch[-1] for version in versions if (stretch := self._stretches[version][0])}
        unknown = [end for end in ends if end.mode == Mode.UNKNOWN and end not in self._is_replaced]
        self._is_replaced |= zip(
            unknown, map(bool, next_whole_writes(self.history, unknown, [Mode.REPLACES])), strict=True
        )

    def follow(self, version: VersionFact, partitions: frozenset[int]) -> RetainedData:
        """What became of a loaded version's bad partitions, or with none, of all that it wrote."""
        bad = partitions or version.partitions
        stretch, start = self._stretches[version]
        found = RetainedData("current")
        replaced: set[int] = set()
        for later in stretch[start:]:
            if not builds_on_earlier(later):
                found.meets_unknown = later.mode == Mode.UNKNOWN
                found.fate = "unknown" if found.meets_unknown and not self._is_replaced.get(later) else "replaced"
                found.cut = len(stretch) > self.limit + 1
                return found
            if later.mode != Mode.ADDS:
                replaced |= later.partitions
            if bad and bad <= replaced:
                found.fate = "replaced"
                return found
            touched = (later.partitions & bad if bad else later.partitions) - replaced
            if touched or not later.partitions:
                found.fate = "held"
                found.holders.append(later)
            if bad or not later.partitions:
                found.carriers.append((later, bad - replaced))
            else:
                found.carriers.append((later, touched or WHOLE_TABLE_ONLY))
        found.cut = len(stretch) > self.limit
        return found
