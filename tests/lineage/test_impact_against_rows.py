"""Impact, compared with playing a history forward, and what it costs on a long one."""

import networkx as nx
import pytest
from django.db import connection
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import histories as awkward
from tests.support.answers import Graph, get, version_id, versions_of
from tests.support.events import dataset, ingest, run
from tests.support.impact import ADDS, REPLACES, impact, rerun, write
from tests.support.invariant import scratch_store, seeded
from tests.support.query_cost import MOST_GROWTH, steps_of

pytestmark = pytest.mark.django_db

MODES = {"adds": ADDS, "replaces": REPLACES, "unknown": {}}
TABLES = "abcde"
_TABLE, _MODE = st.sampled_from(TABLES), st.sampled_from(list(MODES))


@pytest.fixture(autouse=True)
def spans_take_over_at_max_nodes(tune):
    tune(impact_versions_followed=1)


@st.composite
def histories(draw, acyclic=False):
    """Writes, each as a job, its table, its mode and its inputs. Two jobs can share a table."""
    jobs = draw(st.lists(st.tuples(_TABLE, _MODE, st.sets(_TABLE, max_size=2)), min_size=3, max_size=7))
    writes = []
    for number in draw(st.lists(st.integers(0, len(jobs) - 1), min_size=6, max_size=24)):
        table, mode, inputs = jobs[number]
        if acyclic:
            inputs = {source for source in inputs if source < table}
        elif draw(st.integers(0, 5)) == 0:
            mode, inputs = draw(_MODE), draw(st.sets(_TABLE, max_size=2))
        writes.append((f"j{number}", table, mode, inputs))
    return writes


def store(writes):
    """Returns the id of each write's version."""
    ingest(
        [
            write(n, dataset(table, **MODES[mode]), *sorted(inputs), job=job)
            for n, (job, table, mode, inputs) in enumerate(writes)
        ]
    )
    ids = {
        version["createdByRun"]["id"]: f"dataset:db:{table}@{version['version']}"
        for table in {table for _, table, _, _ in writes}
        for version in versions_of(table)
        if version["createdByRun"]
    }
    return [ids[f"{table}{n}"] for n, (_, table, _, _) in enumerate(writes)]


def play(writes, bad, keeping):
    """The later writes whose versions have bad rows, and by table, the jobs whose bad rows it has in the end."""
    reached, rows = [], {writes[bad][1]: {None}}
    for n, (job, table, mode, inputs) in list(enumerate(writes))[bad + 1 :]:
        new = {job} if any(rows.get(source) for source in inputs) else set()
        rows[table] = new | (rows.get(table, set()) if mode in keeping else set())
        reached += [n] if rows[table] else []
    return reached, rows


def jobs_of(rows):
    return {job for jobs in rows.values() for job in jobs if job}


@settings(seeded, max_examples=60)
@given(histories())
def test_the_answer_agrees_with_the_rows_however_few_versions_are_listed(writes):
    with scratch_store():
        ids = store(writes)
        for bad in range(3):
            (surely, sure_rows), (maybe, rows) = (play(writes, bad, kept) for kept in (["adds"], ["adds", "unknown"]))
            whole = impact(ids[bad])
            last = {table: n for n, (_, table, _, _) in enumerate(writes)}
            certain = {found["nodeId"]: found["current"] for found in whole["affected"] if found["certain"]}
            assert certain == {ids[n]: last[writes[n][1]] == n for n in surely}
            assert {found["nodeId"] for found in whole["affected"]} <= {ids[n] for n in maybe}
            for reply in (whole, impact(ids[bad], maxNodes=1)):
                tables = {one["nodeId"][-1]: one for one in reply["datasets"]}
                assert set(tables) == {writes[n][1] for n in maybe}
                standing = {table for table, one in tables.items() if one["fate"] != "replaced"}
                assert standing == {table for table in tables if rows[table]}
                assert set(rerun(reply)) == jobs_of(sure_rows)
                assert {*rerun(reply), *rerun(reply, "possiblyRerun")} == jobs_of(rows)


@settings(seeded, max_examples=60)
@given(histories(acyclic=True), st.sampled_from([1, 1000]))
def test_following_both_lists_leaves_no_bad_row(writes, most):
    with scratch_store():
        reply = impact(store(writes)[0], maxNodes=most)
    _, rows = play(writes, 0, ["adds", "unknown"])
    bad = {table for table, jobs in rows.items() if jobs - {None}}
    jobs = {job: (table, mode, inputs) for job, table, mode, inputs in writes}
    for step in reply["rerunDetails"] + reply["possiblyRerunDetails"]:
        table, mode, inputs = jobs[step["name"]]
        is_bad = inputs & bad or (table in bad and mode != "replaces" and not step["fullRefresh"])
        bad = bad | {table} if is_bad else bad - {table}
    assert not bad


@settings(seeded, max_examples=30)
@given(histories())
def test_all_loads_lead_back_to_what_the_rows_came_from(writes):
    with scratch_store():
        ids = store(writes)
        graph = Graph(ids[-1], "upstream", loads="all", depth=100)
    edges = [edge for node in graph.nodes.values() for edge in node["inEdges"]]
    for kept, some in ((["adds"], [one for one in edges if one.get("certain", True)]), (["adds", "unknown"], edges)):
        sources = nx.ancestors(
            nx.DiGraph([(ids[-1], "end"), *((one["origin"], one["destination"]) for one in some)]), ids[-1]
        )
        expected = {ids[n] for n in range(len(writes) - 1) if len(writes) - 1 in play(writes, n, kept)[0]}
        assert sources & set(ids) == expected


def lists_of(reply):
    standing = {one["nodeId"] for one in reply["datasets"] if one["fate"] != "replaced"}
    return {one["nodeId"] for one in reply["datasets"]}, standing, {*reply["rerun"], *reply["possiblyRerun"]}


@settings(seeded, max_examples=40)
@given(awkward.histories(shared_run_ids=False))
def test_a_cut_loses_no_table_or_job_where_versions_share_instants_and_streams_overlap(events):
    with scratch_store():
        ingest(events, write(20, "e"))
        for found in get("namespaces/db/datasets")["datasets"]:
            for version in versions_of(found["name"]):
                node_id = f"dataset:db:{found['name']}@{version['version']}"
                if (cut := impact(node_id, maxNodes=1))["truncated"]:
                    assert not any(
                        whole - kept for whole, kept in zip(*map(lists_of, (impact(node_id), cut)), strict=True)
                    )


def test_the_middle_of_a_long_history_is_not_passed_over():
    """For a while the report used the column, and one of its runs failed."""

    events = []
    for hour in range(-90, 0):
        source = {"namespace": "db", "name": "raw", "field": "gross" if -50 < hour < -40 else "net"}
        report = dataset("report", columnLineage={"fields": {"total": {"inputFields": [source]}}}, **ADDS)
        start, outcome = hour * 60 + 1, "FAIL" if hour == -45 else "COMPLETE"
        events.append(write(hour * 60, dataset("raw", columns=["net", "gross"], **ADDS)))
        events += run(f"report{hour}", "make report", start, start + 1, ["raw"], [report], outcome=outcome)
    ingest(events)
    reply = impact(version_id("raw", 0), field="gross", maxNodes=1)
    assert rerun(reply, "possiblyRerun") == ["report"]
    assert "report-45" in [reader["runId"] for reader in reply["readers"]]


CHAIN = [f"t{step}" for step in range(1, 11)]


def hours(numbers, mode):
    """Each hour a load lands in `raw`, and ten jobs take it down a chain. The last but one rebuilds its table."""
    for hour in numbers:
        yield write(hour * 60, dataset("raw", **mode))
        for step, (source, table) in enumerate(zip(["raw", *CHAIN], CHAIN, strict=False), 1):
            yield write(hour * 60 + step, dataset(table, **(REPLACES if step == 9 else mode)), source)


@pytest.mark.parametrize(("mode", "which"), [(ADDS, "rerun"), ({}, "possiblyRerun")], ids=["adds", "unknown"])
def test_ten_times_the_loads_give_the_same_tables_and_jobs_at_the_same_cost(client, mode, which):
    ingest(list(hours(range(-400, -360), mode)))
    query, steps = {"nodeId": version_id("raw", 0), "maxNodes": 30}, []
    for later in ([], range(-360, 0)):
        ingest(list(hours(later, mode)))
        reply = impact(query["nodeId"], maxNodes=30)
        assert rerun(reply, which) == CHAIN
        assert [step["fullRefresh"] for step in reply[f"{which}Details"]] == [True] * 8 + [False, True]
        assert {found["name"] for found in reply["affected"] if found["current"]} == {"raw", *CHAIN}
        assert (len(reply["datasets"]), reply["truncated"], reply["incomplete"]) == (11, which == "rerun", [])
        steps += [steps_of(client, "/api/v1/impact", query)] if connection.vendor == "sqlite" else []
    assert not steps or steps[1] <= MOST_GROWTH * steps[0]


@pytest.mark.not_on_postgres("it counts SQLite's steps")
def test_two_jobs_that_add_to_one_table_cost_the_same_at_ten_times_the_loads(client):
    steps = []
    for numbers in (range(-400, -360), range(-360, 0)):
        ingest(list(hours(numbers, ADDS)), [write(n * 60 + 30, dataset("t2", **ADDS), job="other") for n in numbers])
        steps.append(steps_of(client, "/api/v1/impact", {"nodeId": version_id("raw", 0), "maxNodes": 30}))
    assert steps[1] <= MOST_GROWTH * steps[0]


def test_all_loads_of_a_long_history_draw_the_whole_chain_and_each_job_that_loaded_it():
    ingest(write(-1, dataset("t3", **ADDS), "archive", job="backfill"), list(hours(range(150), ADDS)))
    graph = Graph(version_id("t10"), "upstream", loads="all", maxNodes=140)
    datasets = {node["data"]["name"] for node in graph.nodes.values() if node["type"] == "DATASET"}
    assert (datasets, graph.truncated) == ({"archive", "raw", *CHAIN}, True)


def test_a_table_that_is_rebuilt_from_itself_for_ever_keeps_its_readers_on_the_lists():
    ingest([write(n, dataset("t", **REPLACES), "t") for n in range(40)], write(41, dataset("out", **REPLACES), "t"))
    reply = impact("run:t0", maxNodes=3)
    assert [(job["name"], job["fullRefresh"]) for job in reply["possiblyRerunDetails"]] == [
        ("make t", True),
        ("make out", False),
    ]


def test_spans_follow_labels_views_and_column_lineage_too():
    mapping = {"fields": {"x": {"inputFields": [{"namespace": "db", "name": "travelled", "field": "x"}]}}}
    ingest(
        [write(n, dataset("raw", label=str(n), **ADDS)) for n in range(4)],
        write(5, dataset("raw", label="5", **REPLACES)),
    )
    ingest(
        write(6, dataset("travelled", **REPLACES), dataset("raw", label="2")),
        write(6, "clean", dataset("raw", label="5")),
    )
    ingest(write(-1, dataset("view", view=True, columnLineage=mapping)), write(7, dataset("out", **REPLACES), "view"))
    assert rerun(impact("run:raw0", maxNodes=1)) == rerun(impact("run:raw0")) == ["travelled", "out"]
