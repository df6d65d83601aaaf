"""Compare a bad version with the last good one, and name the bad load that it still holds."""

from collections.abc import Iterator
from dataclasses import replace

from graphapp.lineage.diff import Change, Diff, DiffQuestion, Point, default_baseline, find_changes
from graphapp.lineage.diff.baseline import Baseline, pinned
from graphapp.lineage.incidents.incidents import Incident, incidents_with
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.incidents.spread import Spell
from graphapp.lineage.incidents.wording import LABELS, tell
from graphapp.lineage.node_ids import Focus
from graphapp.lineage.quality.signals import OF_BAD_DATA
from graphapp.models.db.sql import AFTER_ALL
from graphapp.store.datasets.versions import versions_made
from graphapp.store.facts import VersionFact
from graphapp.store.health.series import version_by_id
from graphapp.store.history import History

_MOST_STEPS_BACK = 500


def changes_since_good(history: History, question: DiffQuestion, *, previous: bool = False) -> Diff:
    """As find_changes. Unless `previous` is asked for, the default baseline of a bad version is the last good one."""
    judge, after = _Judge(Sight(history, None)), pinned(history, question.after)
    good = None if question.before or previous else judge.last_good(after)
    diff = find_changes(history, replace(question, before=good or question.before))
    changes = [*judge.held_causes(diff), *diff.changes]
    return replace(diff, reason="last_good" if good else diff.reason, changes=changes)


class _Judge:
    def __init__(self, sight: Sight) -> None:
        self.sight, self.history = sight, sight.history
        self._known: dict[int, list[tuple[Incident, Spell]]] = {}

    def _spells(self, dataset: int) -> list[tuple[Incident, Spell]]:
        """When it held bad data or had a signal. What follows a person's resolution is good again."""
        if dataset not in self._known:
            findings, self._known[dataset] = self.sight.findings, []
            own = [
                one for one in findings.signals_of(dataset) if not (one.of_job or one.harmless or one.kind == "late")
            ]
            found = {
                one.id: [Spell(dataset, seen.start, seen.start + 1, version=seen.version) for seen in one.occurrences]
                for one in self.sight.signals(own)
            }
            for signal in findings.reaching.get(dataset, ()):
                spells = self.sight.spells(one for one in findings.spreads[signal] if one.dataset == dataset)
                found[signal] = found.get(signal, []) + spells
            for incident in incidents_with(self.sight, found):
                end = incident.resolution.time if incident.resolution and incident.resolution.by else AFTER_ALL
                self._known[dataset] += [
                    (incident, Spell(dataset, one.start, min(one.end, end), one.partition, version=one.version))
                    for member in found.keys() & incident.outline.members
                    if not findings.signals[member].withdrawn
                    for one in found[member]
                ]
        return self._known[dataset]

    def _versions(self, focus: Focus) -> list[VersionFact]:
        batch = [run.row for run in focus.runs if not run.streaming]
        return (
            [focus.version]
            if focus.version
            else [one for made in versions_made(self.history, batch).values() for one in made]
        )

    def _troubles(self, point: Point) -> list[tuple[Incident, Spell]]:
        return [
            (incident, spell)
            for version in self._versions(point.focus)
            if version.time is not None
            for incident, spell in self._spells(version.dataset.key)
            if (spell.version == version.uuid and not version.passes_data_on)
            or spell.covers(point.at if version.passes_data_on and point.at else version.time)
            if not (spell.partition and version.partitions) or spell.partition in version.partitions
        ]

    def last_good(self, after: Point) -> Point | None:
        """None if it is good itself, if the usual baseline is, or if nothing before it was."""
        has_failed = any(run.state in ("FAILED", "ABORTED") for run in after.focus.runs)
        if not ((troubles := self._troubles(after)) or has_failed):
            return None
        version, began = after.focus.version, min((spell.start for _, spell in troubles), default=0)
        if version and version.is_view and began > (version.time or 0):
            return Point(after.focus, began - 1)
        focus, steps = after.focus, 0
        baseline: Baseline | None
        while steps < _MOST_STEPS_BACK and (baseline := default_baseline(self.history, focus)):
            if not (troubles := self._troubles(Point(baseline.focus))):
                return Point(baseline.focus) if steps else None
            focus, steps = self._first_of(baseline.focus, troubles), steps + 1
        return None

    def _first_of(self, focus: Focus, troubles: list[tuple[Incident, Spell]]) -> Focus:
        """The first to have the same trouble, since all between are bad too."""
        spell = min((spell for _, spell in troubles), key=lambda spell: spell.start)
        first = None if spell.partition else version_by_id(self.history, spell.dataset, spell.version)
        if first and focus.version and first.position < focus.version.position and not first.is_view:
            return Focus(dataset=first.dataset, version=first)
        run = self.history.visible_runs([first.run_row]).get(first.run_row or 0) if first and focus.runs else None
        return (
            Focus(job=run.job, runs=(run,))
            if run and run.job == focus.job and run.start < focus.runs[0].start
            else focus
        )

    def held_causes(self, diff: Diff) -> Iterator[Change]:
        """A later load may have replaced the bad one, and so no comparison of the two sides would meet it."""
        had = {incident.id for incident, _ in self._troubles(diff.before)}
        incidents = {one.id: one for one, _ in self._troubles(diff.after) if one.id not in had}
        # Where the cause is a change, the first bad data that came of it.
        firsts = (
            next((one for one in incident.signals if one.kind in OF_BAD_DATA), None) for incident in incidents.values()
        )
        causes = list(filter(None, firsts))
        named = {change.node_id for change in diff.changes if change.kind in _OF_DATA} | {diff.after.focus.id}
        distance = max((change.distance for change in diff.changes), default=0) + 1
        for signal, subject, node_id, summary in tell(self.sight, sorted(causes, key=lambda cause: cause.order)):
            if node_id not in named and signal.kind != "test_failed" and signal.subject != diff.after.focus.subject.key:
                first, run = signal.first, self.sight.run(signal.first.run_row)
                is_count = signal.kind == "row_count" and first.expected and first.value is not None
                yield Change(
                    "volume_changed" if is_count else "bad_data_upstream",
                    node_id,
                    diff.before.focus.id,
                    f"{summary}. That data has come down to this one",
                    LABELS[signal.kind].lower(),
                    round(first.expected.expected) if is_count and first.expected else None,
                    round(first.value or 0) if is_count else None,
                    distance,
                    (subject.id,),
                    run.job.id if run else None,
                )


_OF_DATA = ("volume_changed", "nulls_changed")
