"""What needs attention, in plain words, each with the way to its diff or its impact."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from graphapp.lineage.quality.attention import Attention, FailedTests, Overdue
from graphapp.lineage.quality.recent_schemas import RecentChange
from graphapp.pages.templatetags.lineage import duration, shorten
from graphapp.queries.links import changes_url, dependents_url, impact_url
from graphapp.store.facts import DatasetRef, JobRef, RunFact
from graphapp.store.history import History
from graphapp.util.text import plural

_NAMED = 3
_NAME_LENGTH = 80
_COLUMN_VERBS = {"removed": "Lost", "retyped": "Changed the type of", "added": "Gained"}


class Concern(NamedTuple):
    named: DatasetRef | JobRef
    node_id: str
    words: str
    time: int | None
    changes_url: str | None
    impact_url: str


class Topic(NamedTuple):
    key: str  # an attribute of Attention
    title: str
    badge: str
    tone: str
    word: Callable[[History, Any], Concern]

    def findings(self, attention: Attention) -> Sequence[object]:
        found: Sequence[object] = getattr(attention, self.key)
        return found


def _failure(history: History, run: RunFact) -> Concern:
    message = history.contents([run.error_key]).get(run.error_key, {}).get("message") or ""
    cause = shorten(message.strip().partition("\n")[0], 200)
    words = f"No run has succeeded since. {cause}".rstrip()
    # It made no version to follow, so what matters is who waits for the job.
    return Concern(run.job, run.id, words, run.last_event, changes_url(run.id), dependents_url(run.job.id))


def _failed_tests(history: History, failed: FailedTests) -> Concern:
    version, tests = failed.version, [result.assertion for result in failed.results]
    names = [
        " on ".join(filter(None, (test["assertion"] or test["name"] or "unnamed", test["column"]))) for test in tests
    ]
    words = f"{plural(len(tests), 'test')} failed on its current version: {_some(names)}."
    time = max(result.time for result in failed.results)
    return Concern(version.dataset, version.id, words, time, changes_url(version.id), impact_url(version.id))


def _overdue(history: History, late: Overdue) -> Concern:
    version = late.version
    words = f"No new version for {duration(late.silence)}. It usually gets one every {duration(late.usual_interval)}."
    return Concern(version.dataset, version.id, words, version.time, None, dependents_url(version.dataset.id))


def _schema_change(history: History, change: RecentChange) -> Concern:
    version, reader = change.version, change.reader
    sentences = [
        f"{verb} the column{'s' if len(names) > 1 else ''} {_some(names)}."
        for kind, verb in _COLUMN_VERBS.items()
        if (names := [column.name for column in change.columns if column.kind == kind])
    ]
    if reader:
        sentences.append(f"Noticed by {shorten(reader.job.name, _NAME_LENGTH)}.")
    impact = dependents_url(version.dataset.id) if reader else impact_url(version.id)
    changes = changes_url((reader or version).id)
    return Concern(version.dataset, version.id, " ".join(sentences), change.time, changes, impact)


def _some(names: list[str]) -> str:
    listed = ", ".join(shorten(name, _NAME_LENGTH) for name in names[:_NAMED])
    return f"{listed} and {len(names) - _NAMED:,} more" if len(names) > _NAMED else listed


TOPICS = (
    Topic("failures", "Unrecovered failures", "Run failed", "bad", _failure),
    Topic("failed_tests", "Failed tests", "Test failed", "bad", _failed_tests),
    Topic("overdue", "Overdue datasets", "Overdue", "warn", _overdue),
    Topic("schema_changes", "Recent schema changes", "Schema changed", "", _schema_change),
)
