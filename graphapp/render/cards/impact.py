"""Marks what the focus reached."""

from graphapp.lineage.impact.assess import assess_impact
from graphapp.lineage.impact.findings import Affected
from graphapp.lineage.node_ids import Focus
from graphapp.render.cards.contents import Contents
from graphapp.render.cards.notes import Notes, Remark
from graphapp.render.picture import Tone
from graphapp.store.history import History

_FATES: dict[str, tuple[str, str, Tone]] = {  # the worst first
    "current": ("affected", "It was built from the focus, and is still the current version", "bad"),
    "held": ("still holds it", "It was built from the focus, and later writes only added to it", "bad"),
    "unknown": ("may still hold it", "It was built from the focus, and a later write's mode is unknown", "warn"),
    "replaced": ("since replaced", "It was built from the focus, and a later write replaced it", "muted"),
}
_POSSIBLY = "It has the data if a write of unknown mode added rows, and did not replace them"


def add_impact(history: History, focus: Focus, contents: Contents, notes: Notes) -> None:
    impact = assess_impact(history, focus)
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
