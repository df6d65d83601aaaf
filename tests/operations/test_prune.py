"""What a prune keeps, and how the cut shows."""

import pytest
from django.core.management import CommandError, call_command

from graphapp import models
from tests.support.answers import get, reads_of, version_id, version_names
from tests.support.core import blocks, pruning
from tests.support.events import STREAMING, at, captured, dataset, dataset_event, event, ingest, job_event, run
from tests.support.flat import micros
from tests.support.retention import days
from tests.support.spans import call, send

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


def test_a_late_reader_that_arrives_during_a_prune_keeps_its_version(tune):
    tune(prune_runs_per_step=1)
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


def test_the_events_that_are_left_are_counted():
    ingest(days(), run("first", "once", 1, 2), run("late", "tidy", 200, 201, ["raw"], ["clean"]))
    pruning.prune_events(micros(100))
    assert get("events/lineage", after="1990-01-01T00:00:00Z")["totalCount"] == models.Event.objects.count()


def dataset_names():
    return set(models.Dataset.objects.values_list("name", flat=True))


def test_a_run_dated_in_the_future_does_not_displace_the_current_version():
    ingest(days(), run("wrong-clock", "tidy", 10**8, 10**8 + 1, ["other"], ["clean"]))
    pruning.prune_events(micros(100))
    assert list(reads_of("tidy3")) == ["raw@load3"]
    assert {"tidy3", "wrong-clock"} <= whole_runs()


def test_datasets_that_nothing_has_used_since_the_cut_go(capsys):
    ingest(captured("cases/prune-fresh-names.jsonl"))
    call_command("prune", "--older-than", "2026-09-01")
    assert "Removed 20 datasets that nothing has used" in capsys.readouterr().out
    assert (dataset_names(), models.Event.objects.count()) == ({"t"}, 2)


def test_fresh_names_go_with_their_fresh_jobs_links_and_descriptions_though_each_read_the_last():
    for day in range(10):
        snapshot = dataset(f"snap{day}", columns=["id"], link=("lake", f"snap/{day}", "LOCATION"))
        ingest(run(f"r{day}", f"copy{day}", 10 * day, 10 * day + 1, [f"snap{day - 1}"], [snapshot]))
        ingest(dataset_event(10 * day + 2, snapshot))
    pruning.prune_events(micros(85))
    assert dataset_names() == {"snap7", "snap8", "snap9", "snap/7", "snap/8", "snap/9"}
    assert (whole_runs(), list(reads_of("r8"))) == ({"r8", "r9"}, ["snap7@r7"])
    assert pruning.prune_events(micros(85)) == pruning.Pruned()


def test_a_store_that_has_gone_quiet_keeps_what_each_job_wrote_last():
    ingest(*(run(f"r{day}", "export", day, day + 0.5, ["t"], [f"file{day}"]) for day in range(3)))
    pruning.prune_events(micros(100))
    assert dataset_names() == {"t", "file2"}


def test_an_old_dataset_stays_if_it_is_read_declared_or_cared_for(client):
    names = ["read", "under-view", "declared", "tagged", "pinned", "forgotten"]
    ingest(
        *(run(name, name, 0, 1, ["in"], [name]) for name in names),
        run("define", "define", 2, 3, ["under-view"], [dataset("view", view=True)]),
        job_event("design", 4, ["declared"]),
        dataset_event(4, dataset("catalogued", columns=["id"])),
        run("report", "report", 200, 201, ["read", "view"]),
    )
    assert client.post("/api/v1/namespaces/db/datasets/tagged/tags/GOLD").status_code < 300
    assert client.put("/api/v1/pins", query_params={"nodeId": version_id("pinned")}).status_code == 200
    pruning.prune_events(micros(100))
    assert dataset_names() == {*names[:-1], "in", "view", "catalogued"}
    assert whole_runs() == {*names[:-1], "define", "report"}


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
