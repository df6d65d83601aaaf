"""Marks what the focus reached."""

from graphapp.lineage.impact.assess import assess_impact
from graphapp.lineage.node_ids import Focus
from graphapp.render.cards.contents import Contents
from graphapp.render.cards.notes import Notes, Remark
from graphapp.render.picture import Tone
from graphapp.store.history import History

_FATES: dict[str, tuple[str, str, Tone]] = {  # the worst first
    "current": ("affected", "It was built from the focus, and is still the current version", "bad"),
    "held": ("still holds it", "It was built from the focus, and later writes only added to it", "bad"),
    "unknown": ("may still hold it", "It was built from the focus, and the next write's mode is unknown", "warn"),
    "replaced": ("since replaced", "It was built from the focus, and a later write replaced it", "muted"),
}


def add_impact(history: History, focus: Focus, contents: Contents, notes: Notes) -> None:
    affected = [found for found in assess_impact(history, focus).affected if found.dataset.id in contents.entries]
    if focus.is_plain:
        cards = tuple(dict.fromkeys(found.dataset.id for found in affected))
        notes.impact = [Remark("impact", "depends on it", "It depends on the focus now", "warn", cards)]
        return
    drawn = [found for found in affected if found.id in contents.entries[found.dataset.id]]
    notes.fates = {found.id: (found.fate, _FATES[found.fate][2]) for found in drawn}
    notes.impact = [
        Remark("impact", *words, tuple(found.dataset.id for found in drawn if found.fate == fate))
        for fate, words in _FATES.items()
    ]
