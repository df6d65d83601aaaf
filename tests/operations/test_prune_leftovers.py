"""A prune drops what only the removed events gave, and leaves the facts that a rebuild would give, without one."""

import gzip
import json
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphapp import models
from graphapp.curation.aliases.declaring import declare
from graphapp.operations.retention import exclusive_work
from graphapp.operations.retention.leftovers import clearing, remaining
from tests.support.alias_scenes import scene
from tests.support.answers import get
from tests.support.core import pruning, rebuild
from tests.support.events import FIXTURES, dataset, ingest, run
from tests.support.flat import ingest_rows, micros, row
from tests.support.histories import histories
from tests.support.invariant import every_fact, scratch_store, seeded

pytestmark = pytest.mark.django_db

RECORDINGS = sorted((FIXTURES / "producers").glob("*.jsonl.gz"))


@pytest.fixture(autouse=True)
def no_closing_rebuild(monkeypatch):
    monkeypatch.setattr(exclusive_work, "rebuild", lambda *_: pytest.fail("The prune fell back on a rebuild"))
    monkeypatch.setattr(remaining, "EVENTS_PER_PAGE", 1)


def ids(model):
    return set(model.objects.values_list("id", flat=True))


def used_contents():
    tables = (models.Run, models.Access, models.Version, models.Observation, models.JobStatement)
    columns = [(table, field.name) for table in tables for field in table._meta.fields]
    return {
        key
        for table, name in columns
        if table._meta.get_field(name).related_model is models.Content
        for key in table.objects.exclude(**{name: None}).values_list(name, flat=True)
    }


def prune_as_a_rebuild_would(before):
    superseded = ids(models.Content) - used_contents()
    pruning.prune_events(before)
    facts, texts = every_fact(), ids(models.SearchText)
    assert used_contents() <= ids(models.Content) <= used_contents() | superseded
    named = set(models.SearchText.objects.values_list("name_key", flat=True))
    assert named <= ids(models.Dataset) | ids(models.Job)
    rebuild()
    for table, rows in every_fact().items():
        assert (table, set(facts[table]) - set(rows), set(rows) - set(facts[table])) == (table, set(), set())
    assert ids(models.SearchText) <= texts


@seeded
@given(events=histories(rows=True), minutes=st.sets(st.sampled_from([4, 7, 11, 14, 30]), min_size=1, max_size=2))
def test_awkward_histories(events, minutes):
    with scratch_store():
        ingest(events)
        for minute in sorted(minutes):
            prune_as_a_rebuild_would(micros(minute))


@seeded
@given(events=histories(rows=True), random=st.builds(Random, st.integers()), minute=st.sampled_from([7, 11, 14, 30]))
def test_under_aliases_and_patterns(events, random, minute):
    events, rules, _ = scene(events, random)
    with scratch_store():
        for rule in rules:
            declare(rule)
        ingest(events)
        prune_as_a_rebuild_would(micros(minute))


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.name.partition(".")[0])
def test_recordings(recording, monkeypatch):
    monkeypatch.setattr(remaining, "EVENTS_PER_PAGE", 10)
    _, *events = map(json.loads, gzip.decompress(recording.read_bytes()).splitlines())
    ingest(events)
    times = sorted(models.Event.objects.values_list("time", flat=True))
    for part in (0.4, 0.9):
        prune_as_a_rebuild_would(times[int(part * len(times))])


def daily(job, days, inputs, outputs, **options):
    return [
        event for day in days for event in run(f"{job}{day}", job, 50 * day, 50 * day + 1, inputs, outputs, **options)
    ]


def found(text):
    return [hit["text"] for hit in get("find", q=text)["results"]]


def test_an_input_that_a_job_gave_up_goes_and_one_that_it_seldom_reads_stays():
    ingest(
        daily("other", range(1, 12), ["given_up", "seldom"], ["elsewhere"]),
        daily("tidy", [1], ["raw", "given_up", "seldom"], ["clean"], sql="select ancient from raw"),
        daily("tidy", range(2, 10), ["raw"], ["clean"], sql="select modern from raw"),
        daily("tidy", [10], ["raw", "seldom"], ["clean"], sql="select modern from raw"),
    )
    prune_as_a_rebuild_would(micros(140))
    read = models.JobEdge.objects.filter(job__name="tidy", role=models.JobEdge.Role.READS)
    assert set(read.values_list("name__name", flat=True)) == {"raw", "seldom"}


def test_the_last_use_of_a_reused_id_becomes_a_stub_while_an_earlier_one_stays_whole():
    ingest(run("again", "load", 1, 2, [], ["a", "b"]), run("again", "load", 6, 8, [], ["a"]))
    ingest(daily("load", [1, 3], [], ["a"]), daily("report", [3], ["b"], ["c"]))
    versions = set(models.Version.objects.filter(run__run_id="again").values_list("uuid", "merged"))
    prune_as_a_rebuild_would(micros(140))
    assert set(models.Version.objects.filter(run__run_id="again").values_list("uuid", "merged")) == versions


def test_what_only_old_flat_rows_named_goes():
    rows = [row(f"r{day}", "copy", "early" if day < 2 else "late", "t", ts_micros=micros(50 * day)) for day in range(6)]
    ingest_rows(rows)
    prune_as_a_rebuild_would(micros(140))
    assert set(models.Dataset.objects.values_list("name", flat=True)) == {"late", "t"}


def test_old_sql_leaves_the_search_index_unless_newer_sql_has_the_same_words():
    for day in range(1, 6):
        ingest(
            daily("dated", [day], ["raw"], ["a"], sql=f"select constant from raw where day = {day}"),
            daily("changed", [day], ["raw"], ["b"], sql=f"select {'modern' if day > 1 else 'ancient'} from raw"),
        )
    pruning.prune_events(micros(140))
    assert not models.SearchText.objects.filter(text__contains="ancient").exists()
    assert (found("constant"), found("modern")) == (["dated"], ["changed"])


@pytest.mark.parametrize("moment", ["NameSteps", "UnusedContents"])
def test_what_arrives_meanwhile_keeps_its_names_and_contents(monkeypatch, moment):
    def once(day):
        return daily("once", [day], [dataset("rare", columns=["only_here"])], ["scratch"], sql="select 'only here'")

    def then_an_event_arrives(*arguments):
        made = original(*arguments)
        made = list(made) if moment == "NameSteps" else made
        ingest(once(9))
        return made

    original = getattr(clearing, moment)
    monkeypatch.setattr(clearing, moment, then_an_event_arrives)
    ingest(once(1), daily("tidy", range(1, 6), ["raw"], ["clean"]))
    prune_as_a_rebuild_would(micros(140))
    assert found("only_here")
