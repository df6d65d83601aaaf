"""What needs attention, in plain words, each with the way to its diff or its impact."""

from collections.abc import Callable
from typing import NamedTuple

from graphapp.access.caller import Role, current_caller
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.incidents.wording import columns_changed, error_of, name_for_people, some, usual_interval
from graphapp.lineage.quality.attention import Entry
from graphapp.pages.templatetags.lineage import duration
from graphapp.queries.attention import failed_tests_of, summary_of
from graphapp.queries.links import changes_url, dependents_url, impact_url
from graphapp.store.runs.unfinished_runs import parents_ends
from graphapp.util.text import plural, shorten

_NAME_LENGTH = 80


class Concern(NamedTuple):
    entry: Entry
    words: str
    changes_url: str | None
    impact_url: str

    @property
    def may_dismiss(self) -> bool:
        return current_caller().may(Role.WRITE, self.entry.named.namespace, self.entry.named.name)


class Topic(NamedTuple):
    key: str  # in the address of its page
    name: str  # in the API
    title: str
    badge: str
    tone: str
    word: Callable[[Sight, Entry], Concern]


def _failure(sight: Sight, entry: Entry) -> Concern:
    assert entry.run is not None
    which = f" of instance {shorten(entry.run.instance, _NAME_LENGTH)}" if entry.run.instance else ""
    words = f"No run{which} has succeeded since. {error_of(sight.history, entry.run)}".rstrip()
    # It made no version to follow, so what matters is who waits for the job.
    return Concern(entry, words, changes_url(entry.node_id), dependents_url(entry.named.id))


def _silent(sight: Sight, entry: Entry) -> Concern:
    run, now = entry.run, sight.moment.now
    assert run is not None
    words = f"The {'stream' if run.streaming else 'run'} has sent nothing for {duration(now - entry.time)}."
    words += " Its parent has ended." if parents_ends(sight.history, [run]).get(run.row, now) < now else ""
    return Concern(entry, words, None, dependents_url(entry.named.id))


def _failed_tests(sight: Sight, entry: Entry) -> Concern:
    names = list(map(name_for_people, failed_tests_of(sight.history, entry)))
    words = f"{plural(len(names), 'test')} failed: {some(names)}."
    return Concern(entry, words, changes_url(entry.node_id), impact_url(entry.node_id))


def _overdue(sight: Sight, entry: Entry) -> Concern:
    silence, usual = duration(sight.moment.now - entry.time), usual_interval(entry.last)
    words = f"No new version for {silence}. It usually gets one every {usual}."
    return Concern(entry, words, None, dependents_url(entry.named.id))


def _schema_change(sight: Sight, entry: Entry) -> Concern:
    words = f"It {columns_changed(sight.history, entry.last)}."
    if entry.run and entry.signal.of_whole:
        words += f" Noticed by {shorten(entry.run.job.name, _NAME_LENGTH)}."
        return Concern(entry, words, changes_url(entry.run.id), dependents_url(entry.named.id))
    return Concern(entry, words, changes_url(entry.node_id), impact_url(entry.node_id))


def _anomaly(sight: Sight, entry: Entry) -> Concern:
    return Concern(entry, summary_of(sight, entry), changes_url(entry.node_id), impact_url(entry.node_id))


TOPICS = (
    Topic("failures", "failures", "Unrecovered failures", "Run failed", "bad", _failure),
    Topic("silent", "silent", "Silent runs and streams", "Silent", "warn", _silent),
    Topic("failed_tests", "failedTests", "Failed tests", "Test failed", "bad", _failed_tests),
    Topic("anomalies", "anomalies", "Anomalies", "Anomaly", "bad", _anomaly),
    Topic("overdue", "overdue", "Overdue datasets", "Overdue", "warn", _overdue),
    Topic("schema_changes", "schemaChanges", "Recent schema changes", "Schema changed", "", _schema_change),
)
