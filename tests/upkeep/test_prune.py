"""What a prune keeps, and how the cut shows."""

import pytest
from django.core.management import CommandError, call_command

from graphapp import models
from graphapp.ingest import blocks
from graphapp.upkeep import pruning
from tests.support.answers import get, reads_of, version_id, version_names
from tests.support.events import STREAMING, at, dataset, event, ingest, run
from tests.support.flat import micros
from tests.support.spans import call, send
from tests.support.upkeep import days

pytestmark = pytest.mark.django_db


def whole_runs():
    return set(models.Run.objects.filter(has_inputs=True).values_list("run_id", flat=True))


def test_events_contents_and_names_really_go():
    ingest(days(), run("once", "adhoc", 0, 1, ["forgotten"]))
    assert pruning.prune_events(micros(100)).runs == 7
    assert whole_runs() == {"load3", "tidy3"}
    stored = b"".join(blocks.decompress(block.data) for block in models.Block.objects.all())
    stored += b"".join(bytes(content.body) for content in models.Content.objects.all())
    assert b"select tidy3" in stored
    assert b"tidy2" not in stored
    assert set(models.Dataset.objects.values_list("name", flat=True)) == {"in", "raw", "clean"}
    assert pruning.prune_events(micros(100)) == pruning.Pruned()


def test_the_cut_shows_in_graphs_pages_and_diffs(client):
    ingest(days())
    pruning.prune_events(micros(25))
    old, new = version_id("clean", 0), version_id("clean")
    assert version_names("clean") == ["clean@tidy2", "clean@tidy3"]
    assert [node["data"].get("pruned") for node in get("lineage", nodeId=old)["graph"]] == [True, True]
    assert not any("pruned" in node["data"] for node in get("lineage", nodeId=new)["graph"])
    assert "history cut" in str(get("graph", nodeId=old))
    assert "History was cut" in client.get("/panel", {"nodeId": old}).text
    diff = get("diff", **{"from": old, "to": new})
    assert (diff["changes"], diff["pruned"]) == ([], True)


def test_a_pin_keeps_the_upstream_until_it_is_taken_away(client):
    ingest(days())
    version = version_id("clean", 1)
    assert client.put("/api/v1/pins", query_params={"nodeId": version}).json()["pinned"]
    assert client.put("/api/v1/pins", query_params={"nodeId": "dataset:db:clean"}).status_code == 400
    pruning.prune_events(micros(100))
    assert whole_runs() == {"load1", "tidy1", "load3", "tidy3"}
    assert [pin["nodeId"] for pin in get("pins")["pins"]] == [version]
    assert "Unpin" in client.get("/panel", {"nodeId": version}).text
    assert client.post("/pins", {"nodeId": version, "action": "unpin"}).status_code == 302
    pruning.prune_events(micros(100))
    assert whole_runs() == {"load3", "tidy3"}
    actions = models.AuditEntry.objects.order_by("id").values_list("action", flat=True)
    assert list(actions) == ["pin version", "prune", "unpin version", "prune"]


def test_held_loads_open_streams_and_parents_stay():
    adds = dataset("facts", dbt_model={"materialized": "incremental"})
    ingest(
        *(run(f"add{day}", "add", day, day + 1, ["in"], [adds], parent=(f"dag{day}", "dag")) for day in range(3)),
        *(run(f"dag{day}", "dag", day, day + 1) for day in range(3)),
        event("START", "flow", "flow", 0, ["topic"], job_facets=STREAMING),
    )
    pruning.prune_events(micros(100))
    assert set(models.Run.objects.values_list("run_id", flat=True)) == {"add0", "add1", "add2", "dag2", "flow"}
    assert whole_runs() == {"add2", "flow"}


def test_a_late_reader_that_arrives_during_a_prune_keeps_its_version(monkeypatch):
    monkeypatch.setattr(pruning, "RUNS_PER_STEP", 1)
    ingest(days())
    pruning.prune_events(micros(100), on_progress=lambda *_: ingest(run("late", "late", 5, 200, ["raw"])))
    assert "raw@load0" in reads_of("late")


def test_an_interrupted_prune_is_finished_by_the_next(monkeypatch):
    def interrupt(done, total):
        if done == total:
            raise KeyboardInterrupt

    ingest(days(), run("once", "adhoc", 0, 1, ["forgotten"]))
    with pytest.raises(KeyboardInterrupt):
        pruning.prune_events(micros(100), on_progress=interrupt)
    assert "raw@load3" in reads_of("tidy3")
    pruning.prune_events(micros(100))
    assert not models.Dataset.objects.filter(name="forgotten").exists()


def test_progress_goes_on_through_the_rebuild():
    ingest(days())
    told = []
    pruning.prune_events(micros(100), on_progress=lambda *step: told.append(step))
    assert told[-1][0] == models.Event.objects.count()


@pytest.mark.parametrize("age", ["90", "0d", "3m", "2999-01-01"])
def test_a_doubtful_age_is_refused(age):
    with pytest.raises(CommandError, match=age):
        call_command("prune", "--older-than", age)


def test_spans_go_by_their_own_age_and_never_outlive_the_events():
    def minutes_with_calls():
        rows = get("relationships", rel_type="calls", **{"from": at(0), "to": at(100)})["relationships"]
        return [row["observed_at"] for row in rows]

    ingest(days())
    send(*(call("web", "api", 60 * minute, trace=minute) for minute in (1, 11, 21)))
    call_command("prune", "--spans-older-than", at(5), "--dry-run")
    assert minutes_with_calls() == [at(1), at(11), at(21)]
    call_command("prune", "--spans-older-than", at(5))
    assert (minutes_with_calls(), len(whole_runs())) == ([at(11), at(21)], 8)
    call_command("prune", "--older-than", at(15))
    assert minutes_with_calls() == [at(21)]


def test_a_read_through_an_alias_keeps_its_version(client):
    rule = {"kind": "dataset", "namespace": "db", "name": "raw", "otherNamespace": "db", "otherName": "RAW"}
    ingest(days(), run("audit", "audit", 15, 200, ["RAW"], ["findings"]))
    assert client.post("/api/v1/aliases", rule, "application/json").status_code == 201
    assert list(reads_of("audit")) == ["raw@load1"]
    pruning.prune_events(micros(100))
    assert (list(reads_of("audit")), "load1" in whole_runs()) == (["raw@load1"], False)
