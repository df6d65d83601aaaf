"""Marks what the focus reached."""

from graphapp.lineage.impact.findings import Affected, Impact
from graphapp.lineage.node_ids import Focus
from graphapp.render.cards.contents import Contents
from graphapp.render.cards.notes import Notes, Remark
from graphapp.render.picture import Tone
from graphapp.store.datasets.binding import bind_runs
from graphapp.store.facts import VersionFact
from graphapp.store.history import History

_FATES: dict[str, tuple[str, str, Tone]] = {  # the worst first
    "current": ("affected", "It was built from the focus, and is still the current version", "bad"),
    "held": ("still holds it", "It was built from the focus, and later writes only added to it", "bad"),
    "unknown": ("may still hold it", "It was built from the focus, and a later write's mode is unknown", "warn"),
    "replaced": ("since replaced", "It was built from the focus, and a later write replaced it", "muted"),
}
_POSSIBLY = "It has the data if a write of unknown mode added rows, and did not replace them"


def versions_on_the_way(history: History, impact: Impact, most: int) -> frozenset[VersionFact]:
    """The newest that each job made of each affected dataset, and those by which the data came to them."""
    newest = {(found.dataset, found.job): found.version for found in impact.oldest_first() if found.version}
    datasets = {dataset for dataset, _ in newest}
    fresh, versions = set(newest.values()), set[VersionFact]()
    while fresh and len(versions) < most:
        versions |= fresh
        bound = bind_runs(history, {version.run_row for version in fresh if version.run_row}).values()
        read = {binding.version for reads in bound for _, binding in reads}
        fresh = {version for version in read - versions if version.dataset in datasets}
    return frozenset(versions)


def add_impact(impact: Impact, focus: Focus, contents: Contents, notes: Notes) -> None:
    affected = [found for found in impact.affected if found.dataset.id in contents.entries]
    exposed = tuple(exposure.id for exposure, _, _ in impact.exposures)
    if focus.is_plain:
        cards = tuple(dict.fromkeys(found.dataset.id for found in affected))
        notes.impact = [Remark("impact", "depends on it", "It depends on the focus now", "warn", cards + exposed)]
        return
    drawn = [(found, entry) for found in affected for entry in _entries_of(found, contents)]
    for found, entry in sorted(drawn, key=lambda pair: (pair[0].doubt is None, pair[0].id == pair[1])):
        notes.fates[entry] = (found.fate, "warn" if found.doubt else _FATES[found.fate][2])
        (notes.possible.add if found.doubt else notes.possible.discard)(entry)
    notes.impact = [
        Remark("impact", *words, tuple(one.dataset.id for one, _ in drawn if one.fate == fate and not one.doubt))
        for fate, words in _FATES.items()
    ]
    standing = [found for found in affected if found.doubt and found.fate != "replaced"]
    possible = [found.dataset.id for found in (*standing, *(found for found, _ in drawn if found.doubt))]
    possible += [one.id for one, fate, certain in impact.exposures if fate != "replaced" and not certain]
    showing = tuple(one.id for one, fate, certain in impact.exposures if fate != "replaced" and certain)
    notes.impact += [
        Remark("impact", "shows it", "It reads a table that has the data now", "bad", showing),
        Remark("impact", "possibly affected", _POSSIBLY, "warn", tuple(dict.fromkeys(possible)), brief="possibly"),
    ]


def _entries_of(found: Affected, contents: Contents) -> list[str]:
    """The drawn versions that it stands for."""
    entries = contents.entries[found.dataset.id]
    if not (found.first and found.version):
        return [found.id] if found.id in entries else []
    first, last = found.first.position, found.version.position
    return [entry.id for entry in entries.values() if entry.version and first <= entry.version.position <= last]
