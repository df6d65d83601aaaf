"""Make the versions that no run wrote: a label that only readers or dataset events report, and a dataset's DROP."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from graphapp.events.write_modes import Mode, pack_partitions
from graphapp.ingest.fold.versions import tiebreak
from graphapp.store.writes import versions
from graphapp.store.writes.groups import members_of
from graphapp.store.writes.versions import Drop, Label, LabelReport, VersionRow
from graphapp.util.ids import Name, dropped_version_id, labelled_version_id


@dataclass
class StaleVersions:
    """The labels and drops that a batch has touched."""

    labels: set[Label] = field(default_factory=set)
    drops: set[Drop] = field(default_factory=set)

    def add_datasets(self, datasets: set[int]) -> None:
        labels, drops = versions.external_versions(datasets)
        self.labels |= labels
        self.drops |= drops

    def remake(self) -> None:
        """Work out their versions again from what is now stored."""
        versions.add_versions([*_remake_labels(list(self.labels)), *_remake_drops(list(self.drops))])


def _remake_labels(labels: list[Label]) -> Iterator[VersionRow]:
    members = members_of({label.dataset for label in labels}).values()
    names: dict[int, list[Name]] = defaultdict(list)
    for member in members:
        names[member.shown_as].append(member.name)
    # A dataset's dated paths are too many to ask about one by one.
    with_paths = {member.shown_as for member in members if member.is_base}
    paths = versions.paths_labelled([label for label in labels if label.dataset in with_paths])
    versions.merge_unconfirmed(labels)
    writers = versions.delete_external_labels(labels)
    # A run never reads its own version, so its read of the label that it alone wrote needs another.
    own_reads = versions.read_times({label: min(runs) for label, runs in writers.items() if len(runs) == 1})
    asked = [(label, name) for label in labels for name in (*names[label.dataset], *paths.get(label, ()))]
    for label, reports in _reports(asked).items():
        _, first = min(reports, key=_precedence)
        own_read = own_reads.get(label)
        reported_names = sorted({name for name, _ in reports})
        partitions = _packed(paths.get(label, {}).get(name) for name in reported_names)
        for position, name in enumerate(reported_names):
            yield VersionRow(
                dataset_id=label.dataset,
                name_id=name.key,
                uuid=labelled_version_id(name, first.label),
                time=first.time if own_read is None else own_read,
                tiebreak=tiebreak(None, "", first.label),
                label=first.label,
                label_key=label.key,
                schema_id=first.schema_id,
                schema_shape=first.schema_shape,
                row_count=first.row_count,
                merged=position > 0 or (bool(writers[label]) and own_read is None),
                partitions=partitions,
            )


def _reports(asked: list[tuple[Label, Name]]) -> dict[Label, list[tuple[Name, LabelReport]]]:
    by_label = defaultdict(list)
    for (label, name), reports in zip(asked, versions.first_reports(asked), strict=True):
        for report in reports:
            by_label[label].append((name, report))
    return by_label


def _precedence(named_report: tuple[Name, LabelReport]) -> tuple[bool, bool, int, Name]:
    """A dataset event's date comes before a reader's, and any date before none."""
    name, report = named_report
    return report.by_reader, not report.time, report.time, name


def _remake_drops(drops: list[Drop]) -> Iterator[VersionRow]:
    versions.delete_external_drops(drops)
    for drop, dropped in versions.names_dropped(drops).items():
        for position, name in enumerate(sorted(one.name for one in dropped)):
            yield VersionRow(
                dataset_id=drop.dataset,
                name_id=name.key,
                uuid=dropped_version_id(name, drop.time),
                time=drop.time,
                tiebreak=tiebreak(None, "", None) + b"\xff",
                dropped=True,
                merged=position > 0,
                mode=int(Mode.REPLACES),
                partitions=_packed(one.partition for one in dropped),
            )


def _packed(partitions: Iterable[str | None]) -> str | None:
    """The stored form of some names' partitions. A name that is no dated path stands for the whole dataset."""
    distinct = set(partitions)
    return pack_partitions({"subset": sorted(filter(None, distinct))}) if all(distinct) else None
