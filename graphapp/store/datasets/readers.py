"""Find the batch runs that read a version. It is the reverse of binding, at a cost that follows the answer.

A read that began strictly between a version and the next is surely of that version, so the index alone lists and
counts those. The rest (reads by label or of partitions, reads at either instant, reads under way when the first
version landed) are put to `bind`, so that walking down always agrees with walking up.
"""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from itertools import compress, count, starmap
from operator import itemgetter
from typing import NamedTuple

from graphapp.events.write_modes import unpack_partitions
from graphapp.models.db import sql
from graphapp.store.access_until import until_of
from graphapp.store.datasets.binding import Read, bind
from graphapp.store.datasets.versions import AFTER, HOLDS_PARTITION, OF_DATASET, READS_OF_PARTITIONS, position_probe
from graphapp.store.facts import VersionFact
from graphapp.store.history import History
from graphapp.util.ids import key_of

_PROBE = "dataset, since, till, ended_before"
_READS = "WHERE t.dataset_id = p.dataset AND NOT t.writes AND t.label IS NULL AND t.partitions IS NULL"
_UNTIL = until_of("t")
_SURE = f"{_READS} AND t.time >= p.since AND t.time < p.till AND {_UNTIL} < p.ended_before"
_OF_PARTITION = f"{READS_OF_PARTITIONS} AND t.until >= p.since AND t.time + 0 <= p.till AND {HOLDS_PARTITION}"
_LABELLED_PARTITIONS = "WHERE t.dataset_id = p.dataset AND t.label_key = p.label AND t.partitions IS NOT NULL"
# The run id and job of an access, `t`.
RUN_ID = "(SELECT r.run_id FROM graphapp_run r WHERE r.id = t.run_id)"
JOB = "(SELECT r.job_id FROM graphapp_run r WHERE r.id = t.run_id)"
_COLUMNS = f"t.time, {RUN_ID}, {JOB}, t.name_id, t.run_id, {_UNTIL}, t.label, t.partitions"
_NEWEST_FIRST = f"ORDER BY t.time DESC, {RUN_ID} DESC, {JOB} DESC, t.name_id DESC"
_START_AND_RUN = itemgetter(0, 1, 2, 3)
_FIRST_VERSION = f"FROM graphapp_version t {OF_DATASET} ORDER BY t.time LIMIT 1"
_MAKER_UNTIL = "COALESCE((SELECT r.until FROM graphapp_run r WHERE r.id = t.run_id), t.time)"
# A run never reads its own versions. So the maker of the first may have read the first that another run made.
_OF_FIRST_MAKER = (
    f"WHERE t.run_id = (SELECT t.run_id {_FIRST_VERSION}) AND t.dataset_id + 0 = p.dataset AND NOT t.writes "
    f"AND t.label IS NULL AND t.partitions IS NULL AND t.time + 0 < p.time AND {_UNTIL} >= p.time"
)
_FIRST_OR_READ_AT_AN_END = (
    f"COALESCE((SELECT t.time >= p.since OR {_MAKER_UNTIL} >= p.since {_FIRST_VERSION}), TRUE) "
    f"OR (SELECT 1 FROM graphapp_access t {_READS} AND t.time = p.since LIMIT 1) IS NOT NULL "
    f"OR (SELECT 1 FROM graphapp_access t {_READS} AND t.time = p.till LIMIT 1) IS NOT NULL"
)
_MOST_UNCONFIRMED = 20_000
# A source has one version for ever, with all the reads of its history. If it has one name, and no read of it has a
# label, partitions or a stream, then each read is a run, and the index alone counts them.
_IS_PLAIN_SOURCE = " AND NOT EXISTS ".join(
    (
        f"p.ended_before = {sql.AFTER_ALL:d}",
        "(SELECT 1 FROM graphapp_dataset d WHERE d.shown_as_id = p.dataset AND d.id <> p.dataset)",
        "(SELECT 1 FROM graphapp_access t WHERE t.name_id = p.dataset AND t.label_key IS NOT NULL)",
        f"(SELECT 1 FROM graphapp_access t {READS_OF_PARTITIONS})",
        "(SELECT 1 FROM graphapp_jobedge e CROSS JOIN graphapp_run r "
        "WHERE e.name_id = p.dataset AND r.job_id = e.job_id AND r.streaming)",
    )
)
_COUNT_IN_INDEX = (
    "SELECT COUNT(*) FROM graphapp_access t "
    "WHERE t.dataset_id = p.dataset AND NOT t.writes AND t.time >= p.since AND t.time < p.till"
)


class WhichReads(StrEnum):
    """The reads that a search considers. Each value is an SQL condition on the read, `t`."""

    ALL = "TRUE"
    BATCH = "NOT t.streaming"
    BATCH_WITH_COLUMN_LINEAGE = (
        "NOT t.streaming AND "
        "EXISTS (SELECT 1 FROM graphapp_access a WHERE a.run_id = t.run_id AND a.column_lineage_id IS NOT NULL)"
    )
    WITH_DETAILS = "t.details_id IS NOT NULL"
    WITH_SCHEMA_OR_DETAILS = "(t.schema_id IS NOT NULL OR t.details_id IS NOT NULL)"
    WITH_TESTS = "t.tests_id IS NOT NULL"


class Interval(NamedTuple):
    """From `start` up to, but not including, `end`."""

    start: int = sql.BEFORE_ALL
    end: int = sql.AFTER_ALL

    def within(self, other: "Interval") -> "Interval":
        return Interval(max(self.start, other.start), min(self.end, other.end))


class Reading(NamedTuple):
    """Sorts by the reader's start, then by run id."""

    time: int
    run_id: str
    job_key: int
    name_key: int
    run_row: int
    until: int
    label: str | None
    packed_partitions: str | None
    partitions: frozenset[int] = frozenset()  # those that it read from this version, if it named any


def lifetimes(history: History, versions: Sequence[VersionFact]) -> list[Interval]:
    """When each version was the current one."""
    known = history.memo("lifetimes")
    if missing := list({version: None for version in versions if version not in known}):
        probes = [position_probe(version) for version in missing]
        following = f"SELECT t.time FROM graphapp_version t {OF_DATASET} AND {AFTER} ORDER BY t.time LIMIT 1"
        ends = sql.probe_values("dataset, time, tiebreak", probes, following)
        for version, (_, start, _), end in zip(missing, probes, ends, strict=True):
            known[version] = Interval(start, sql.or_after_all(end))
    return [known[version] for version in versions]


class Readers:
    """The reads of some versions, perhaps only those that began in a span of time.

    By default `only` leaves out streams, which read for as long as they run.
    """

    def __init__(
        self,
        history: History,
        versions: Sequence[VersionFact],
        began: Sequence[Interval] | None = None,
        only: WhichReads = WhichReads.BATCH,
    ) -> None:
        self.history = history
        self.versions = versions
        self.began = began or [Interval()] * len(versions)
        self.only = only
        self.lifetimes = lifetimes(history, versions)

    def newest(self, limit: int) -> list[list[Reading]]:
        """For each version, at most `limit` reads, newest first."""
        sure = self._reads(_PROBE, self._sure_probes(), _SURE, limit)
        return [
            sorted({*starmap(Reading, rows), *confirmed}, key=_START_AND_RUN, reverse=True)[:limit]
            for rows, confirmed in zip(sure, self._confirmed(), strict=True)
        ]

    def run_counts(self) -> list[int]:
        counting = f"SELECT COUNT(DISTINCT t.run_id) FROM graphapp_access t {_SURE} AND {self.only}"
        if self.only == WhichReads.BATCH and any(version.time is None for version in self.versions):
            counting = f"CASE WHEN {_IS_PLAIN_SOURCE} THEN ({_COUNT_IN_INDEX}) ELSE ({counting}) END"
        sure = sql.probe_values(_PROBE, self._sure_probes(), counting)
        return [
            total + len({read.run_row for read in confirmed}) if confirmed else total
            for total, confirmed in zip(sure, self._confirmed(), strict=True)
        ]

    def _reads(self, names: str, probes: Sequence[Sequence[int]], where: str, limit: int) -> list[list[sql.Row]]:
        table, where = "graphapp_access", f"{where} AND {self.only}"
        if sql.is_postgres():
            # It expects few reads, and so would look up the run of each in order to sort them all.
            newest = f"ORDER BY t.time DESC FETCH FIRST {limit:d} ROWS WITH TIES"
            table, where = f"(SELECT * FROM {table} t {where} {newest})", ""
        return sql.probe_rows(names, probes, table, _COLUMNS, f"{where} {_NEWEST_FIRST} LIMIT {limit:d}")

    def _sure_probes(self) -> list[tuple[int, ...]]:
        return [
            (
                version.dataset.key,
                max(start + 1, since),
                min(end, till),
                end if version.time is None else sql.AFTER_ALL + 1,
            )
            for version, (start, end), (since, till) in zip(self.versions, self.lifetimes, self.began, strict=True)
        ]

    def _unconfirmed(self) -> dict[int, set[Reading]]:
        """By the version's index, the reads that may be of it, and that only `bind` can settle."""
        unconfirmed: dict[int, set[Reading]] = defaultdict(set)

        def add(names: str, probes: Sequence[tuple[int, tuple[int, ...]]], where: str) -> None:
            found = self._reads(names, [probe for _, probe in probes], where, _MOST_UNCONFIRMED)
            for (index, _), rows in zip(probes, found, strict=True):
                for row in rows:
                    unconfirmed[index].add(Reading(*row))

        lives = [(version.dataset.key, *life) for version, life in zip(self.versions, self.lifetimes, strict=True)]
        indexed = [
            (index, (self.versions[index], self.lifetimes[index]))
            for index in compress(count(), sql.probe_values("dataset, since, till", lives, _FIRST_OR_READ_AT_AN_END))
        ]
        instants = [
            (index, (version.dataset.key, time))
            for index, (version, life) in indexed
            for time in life
            if sql.BEFORE_ALL < time < sql.AFTER_ALL
        ]
        add("dataset, time", instants, f"{_READS} AND t.time = p.time")

        landings = [
            (index, (version.dataset.key, life.end if version.time is None else life.start))
            for index, (version, life) in indexed
        ]
        earlier = f"SELECT 1 FROM graphapp_version t {OF_DATASET} AND t.time < p.time LIMIT 1"
        preceded = sql.probe_values("dataset, time", [probe for _, probe in landings], earlier)
        firsts = [
            (index, (dataset, time))
            for (index, (dataset, time)), found in zip(landings, preceded, strict=True)
            if not found and time < sql.AFTER_ALL
        ]
        add("dataset, time", firsts, f"{_READS} AND t.time < p.time AND {_UNTIL} >= p.time")
        add("dataset, time", list(compress(landings, preceded)), _OF_FIRST_MAKER)

        names = self.history.names(version.dataset.key for version in self.versions if version.label)
        labels = [
            (index, (known.name.key, key_of(version.label)))
            for index, version in enumerate(self.versions)
            if version.label
            for known in names[version.dataset.key]
        ]
        add("name, label", labels, "WHERE t.name_id = p.name AND t.label_key = p.label")
        # Those names leave out dated paths.
        labels = [(index, (one.dataset.key, key_of(one.label))) for index, one in enumerate(self.versions) if one.label]
        add("dataset, label", labels, _LABELLED_PARTITIONS)

        if self.history.has.partition_reads:
            add("dataset, since, till, part", self._partition_probes(), _OF_PARTITION)
        return unconfirmed

    def _partition_probes(self) -> list[tuple[int, tuple[int, ...]]]:
        """Ask for each partition's reads while a version is its source: until a later one writes it, or names none."""
        datasets = (version.dataset.key for version in self.versions)
        read = sql.keys_with_rows("dataset", datasets, f"graphapp_access t {READS_OF_PARTITIONS}")
        asked = [
            (index, (version.dataset.key, self.lifetimes[index].start, partition))
            for index, version in enumerate(self.versions)
            if version.dataset.key in read
            for partition in version.partitions or [0]
        ]
        replaces = f"(t.partitions IS NULL OR (p.part <> 0 AND {HOLDS_PARTITION}))"
        replaced = sql.probe_values(
            "dataset, time, part",
            [probe for _, probe in asked],
            f"SELECT t.time FROM graphapp_version t {OF_DATASET} AND t.time > p.time AND {replaces} "
            "ORDER BY t.time LIMIT 1",
        )
        return [
            (index, (dataset, since, sql.or_after_all(till), partition))
            for (index, (dataset, since, partition)), till in zip(asked, replaced, strict=True)
        ]

    def _confirmed(self) -> list[list[Reading]]:
        asked = [
            (index, reading)
            for index, readings in self._unconfirmed().items()
            for reading in readings
            if self.began[index].start <= reading.time < self.began[index].end
        ]
        reads = [
            Read(self.versions[index].dataset, read.run_row, read.time, read.until, read.label, False, partitions)
            for index, read in asked
            for partitions in [unpack_partitions(read.packed_partitions)]
        ]
        confirmed: list[list[Reading]] = [[] for _ in self.versions]
        for (index, reading), bindings in zip(asked, bind(self.history, reads), strict=True):
            confirmed[index] += [
                reading._replace(partitions=binding.partitions)
                for binding in bindings
                if binding.version.uuid == self.versions[index].uuid
            ]
        return confirmed
