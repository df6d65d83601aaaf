"""Looks up what cards say of their versions and runs: dates, partitions, tests, freshness and impact."""

from collections.abc import Sequence

from graphapp.lineage.catalog.skade_commits import ForeignSystem, commit_of, foreign_systems
from graphapp.lineage.graph.exposures import exposures_in
from graphapp.lineage.graph.model import DatasetNode, LineageGraph, RunNode
from graphapp.lineage.node_ids import Focus
from graphapp.lineage.quality.freshness import Staleness, stale_datasets, time_as_stop
from graphapp.lineage.quality.test_results import check_results
from graphapp.render.cards.contents import Contents
from graphapp.render.cards.notes import Notes, Remark
from graphapp.render.short_names import split_name
from graphapp.render.wording import joined
from graphapp.store.facts import DatasetRef, RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import latest_run
from graphapp.store.runs.logical_dates import RunExtras
from graphapp.util.text import plural

_TESTS_NAMED = 5


def look_up(history: History, focus: Focus, graph: LineageGraph, contents: Contents, freshness: bool) -> Notes:
    notes = Notes()
    entries = [entry for of_card in contents.entries.values() for entry in of_card.values()]
    versions = [entry.version for entry in entries if entry.version]
    writers = history.runs(version.run_row for version in versions)
    runs = {entry.id: entry.run for entry in entries if entry.run}
    runs |= {version.id: writers[version.run_row] for version in versions if version.run_row is not None}
    dates = RunExtras().load(runs.values()).dates
    notes.logical_dates = {key: date for key, run in runs.items() if (date := dates[run.row].logical)}
    notes.partitions = _partitions(history, [version for version in versions if version.partitions])
    notes.commits = {key: commit for key, run in runs.items() if (commit := commit_of(run))}
    notes.foreign = [_foreign_remark(*found) for found in foreign_systems(history, runs.values()).items()]
    shown = [entry.version for entry in entries if entry.version and not entry.baseline]
    notes.failed_tests = _failed_tests(history, shown, graph.at)
    notes.hidden = _hidden(graph)
    notes.pruned = _pruned(versions, runs)
    notes.exposures = exposures_in(history, graph)
    if freshness:
        notes.stale = _stale(history, focus, graph, shown)
    return notes


def hidden_remark(sides: Sequence[str], cards: tuple[str, ...]) -> Remark:
    text = f"hidden {sides[0]}" if len(sides) == 1 else "hidden both ways"
    detail = f"Something that you may not see lies {' and '.join(sides)}"
    return Remark("hidden", text, detail, "muted", cards, brief="hidden")


def _hidden(graph: LineageGraph) -> list[Remark]:
    remarks = []
    for node_id, sides in sorted(graph.hidden.items()):
        node = graph.node(node_id)
        if isinstance(node, RunNode):
            cards = tuple(run.job.id for run in node.runs)
        else:
            cards = (node.dataset.id if isinstance(node, DatasetNode) else node.job.id,)
        remarks.append(hidden_remark(sides, cards))
    return remarks


def _pruned(versions: list[VersionFact], runs: dict[str, RunFact]) -> list[Remark]:
    """On the job's card, or on the version's where its run is not drawn."""
    made = {version.id: (version.dataset.id,) for version in versions}
    outputs: dict[str, tuple[str, ...]] = {}
    for key, run in runs.items():
        if run.pruned:
            outputs[run.job.id] = outputs.get(run.job.id, ()) + made.get(key, ())
    detail = "History was cut here: the run's events were pruned, and with them what it read"
    return [Remark("pruned", "history cut", detail, "muted", (job,), cards) for job, cards in sorted(outputs.items())]


def _partitions(history: History, versions: Sequence[VersionFact]) -> dict[str, list[str]]:
    accesses = history.accesses(version.run_row for version in versions if version.run_row is not None)
    keys = {(row, one.name_key): one.details_key for row, some in accesses.items() for one in some if one.writes}
    details = history.contents(keys.values())
    return {
        version.id: details.get(keys.get((version.run_row or 0, version.name_key)), {}).get("partitions", [])
        for version in versions
    }


def _foreign_remark(dataset: DatasetRef, system: ForeignSystem) -> Remark:
    detail = f"In a foreign system: {joined(system.kind, system.instance)}"
    return Remark("foreign", system.kind, detail, "muted", (dataset.id,))


def _failed_tests(history: History, versions: Sequence[VersionFact], at: int | None) -> dict[str, Remark]:
    remarks = {}
    for version, results in zip(versions, check_results(history, versions, at), strict=True):
        if failed := [result.assertion for result in results if not result.assertion["success"]]:
            names = [
                " on ".join(filter(None, (test["assertion"] or test["name"] or "a test", test["column"])))
                for test in failed[:_TESTS_NAMED]
            ]
            text = f"{plural(len(failed), 'test')} failed"
            remarks[version.id] = Remark(
                "test_failed", text, f"{text}: {', '.join(names)}", "bad", (version.dataset.id,)
            )
    return remarks


def _stale(history: History, focus: Focus, graph: LineageGraph, versions: list[VersionFact]) -> dict[str, Remark]:
    at = _stop_time(history, focus) if graph.at is None else graph.at
    stale = stale_datasets(history, list({version.dataset: None for version in versions}), at)
    drawn = {version.id for version in versions}
    return {found.version.id: _stale_remark(found) for found in stale.values() if found.version.id in drawn}


def _stop_time(history: History, focus: Focus) -> int | None:
    """When the version or run in focus came about. The newest stands for the present, and has no time."""
    if focus.runs:
        run = focus.runs[0]
        return None if latest_run(history, [run.job.key]).get(run.job.key, run).row == run.row else run.until
    return time_as_stop(history, focus.version) if focus.version else None


def _stale_remark(found: Staleness) -> Remark:
    cause = f"{found.newer.dataset.name} has a newer version than the one that it was built from"
    if found.is_inherited:
        cause = f"its input {found.input.name} is behind {found.newer.dataset.name}"
    text = f"stale: {split_name(found.input.name).core}"
    return Remark("stale", text, f"Stale: {cause}", "warn", (found.version.dataset.id,), brief="stale")
