"""What needs attention, in plain words, each with the way to its diff or its impact."""

from collections.abc import Callable
from typing import Any, NamedTuple

from graphapp.access.caller import Role, current_caller
from graphapp.lineage.quality.attention import FailedTests, Overdue, Silent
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

    @property
    def may_dismiss(self) -> bool:
        return current_caller().may(Role.WRITE, self.named.namespace, self.named.name)


class Topic(NamedTuple):
    key: str  # in the address of its page
    name: str  # in the API
    title: str
    badge: str
    tone: str
    word: Callable[[History, Any], Concern]


def _failure(history: History, run: RunFact) -> Concern:
    message = history.contents([run.error_key]).get(run.error_key, {}).get("message") or ""
    cause = shorten(message.strip().partition("\n")[0], 200)
    which = f" of instance {shorten(run.instance, _NAME_LENGTH)}" if run.instance else ""
    words = f"No run{which} has succeeded since. {cause}".rstrip()
    # It made no version to follow, so what matters is who waits for the job.
    return Concern(run.job, run.id, words, run.last_event, changes_url(run.id), dependents_url(run.job.id))


def _silent(history: History, silent: Silent) -> Concern:
    run = silent.run
    words = f"The {'stream' if run.streaming else 'run'} has sent nothing for {duration(silent.silence)}."
    words += " Its parent has ended." if silent.parent_ended else ""
    return Concern(run.job, run.id, words, run.last_event, None, dependents_url(run.job.id))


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
    Topic("failures", "failures", "Unrecovered failures", "Run failed", "bad", _failure),
    Topic("silent", "silent", "Silent runs and streams", "Silent", "warn", _silent),
    Topic("failed_tests", "failedTests", "Failed tests", "Test failed", "bad", _failed_tests),
    Topic("overdue", "overdue", "Overdue datasets", "Overdue", "warn", _overdue),
    Topic("schema_changes", "schemaChanges", "Recent schema changes", "Schema changed", "", _schema_change),
)
