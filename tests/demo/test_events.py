"""The demo's events are valid, consistent with themselves, and tell the story that the docs rely on."""

import json
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest
import sqlglot
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from tests.support.core import Record, generate_events, import_records, landmarks, story

END = date(2026, 5, 31)
SPEC = Path(__file__).parents[3] / "shared" / "openlineage-spec"


@pytest.fixture(scope="module")
def events():
    return list(generate_events(END))


def time_of(event):
    return datetime.fromisoformat(event["eventTime"])


def day_of(event):
    return (END - time_of(event).date()).days


def table_of(dataset):
    return dataset["facets"].get("symlinks", {}).get("identifiers", [dataset])[0]


def id_of(dataset):
    return "dataset:{namespace}:{name}".format(**table_of(dataset))


def writes(events, node_id):
    return [e for e in events if e["eventType"] == "COMPLETE" and node_id in map(id_of, e["outputs"])]


def ends(events, job_id):
    return [e for e in events if e["eventType"] != "START" and "job:{namespace}:{name}".format(**e["job"]) == job_id]


def columns(dataset):
    return [field["name"] for field in dataset["facets"]["schema"]["fields"]]


def rows(event):
    return event["outputs"][0]["outputFacets"]["outputStatistics"]["rowCount"]


def one_of_each(events):
    """An event for each job, type and shape that occurs."""
    return {(e["job"]["name"], e["eventType"], len(json.dumps(e["inputs"]))): e for e in events}.values()


def test_end_and_seed_decide_the_events(events):
    assert list(generate_events(END)) == events
    assert next(generate_events(END, seed=2))["run"]["runId"] != events[0]["run"]["runId"]


def test_the_month_ends_yesterday_by_default():
    before = datetime.now(UTC).date()
    *_, last = generate_events()
    assert before <= time_of(last).date() + timedelta(days=1) <= datetime.now(UTC).date()


def test_size_and_order(events):
    assert 3000 <= len(events) <= 5000
    assert 35 <= len({id_of(dataset) for e in events for dataset in e["inputs"] + e["outputs"]}) <= 45
    assert events == sorted(events, key=time_of)
    assert {day_of(event) for event in events} == set(range(story.DAYS))


def test_every_batch_run_ends_within_its_parent_and_the_stream_never_ends(events):
    runs = defaultdict(list)
    for event in events:
        runs[event["run"]["runId"]].append(event)
    for start, *later in runs.values():
        assert start["eventType"] == "START"
        if start["job"]["facets"]["jobType"]["processingType"] == "STREAMING":
            assert {event["eventType"] for event in later} == {"RUNNING"}
            assert id_of(start["outputs"][0]) == landmarks.STREAM_NODE_ID
            continue
        [end] = later
        if parent := start["run"]["facets"].get("parent"):
            parent_start, parent_end = runs[parent["run"]["runId"]]
            assert time_of(parent_start) < time_of(start) < time_of(end) < time_of(parent_end)


@pytest.mark.skipif(not SPEC.exists(), reason="the OpenLineage schemas are not in ../shared/openlineage-spec")
def test_events_and_facets_follow_the_schemas_that_they_name(events):
    schemas = [json.loads(path.read_text()) for path in SPEC.rglob("*.json")]
    registry = Registry().with_resources((schema["$id"], Resource.from_contents(schema)) for schema in schemas)
    for event in one_of_each(events):
        holders = [event["run"], event["job"], *event["inputs"], *event["outputs"]]
        groups = [holder.get(key, {}) for holder in holders for key in ("facets", "inputFacets", "outputFacets")]
        for part in (event, *(facet for group in groups for facet in group.values())):
            schema = {"$ref": part.get("schemaURL") or part["_schemaURL"]}
            checker = Draft202012Validator.FORMAT_CHECKER
            Draft202012Validator(schema, registry=registry, format_checker=checker).validate(part)


@pytest.mark.django_db(transaction=True)
def test_the_month_goes_in_with_no_rejection_and_no_warning(events):
    report = import_records((Record(json.dumps(event).encode(), "demo", "") for event in events), sender="demo")
    assert (report.new, report.rejections, report.warnings) == (len(events), [], [])


def test_sql_agrees_with_the_schemas_and_the_column_lineage(events):
    with_sql = [event for event in one_of_each(events) if "sql" in event["job"]["facets"]]
    assert len(with_sql) > 50
    for event in with_sql:
        query = event["job"]["facets"]["sql"]["query"]
        select = sqlglot.parse_one(query[query.index("select") :].partition("$$")[0])
        inputs = {table_of(dataset)["name"]: dataset for dataset in event["inputs"]}
        tables = {table.alias: inputs[".".join(map(str, table.parts))] for table in select.find_all(sqlglot.exp.Table)}
        assert len(tables) == len(inputs)
        for column in select.find_all(sqlglot.exp.Column):
            assert column.name in columns(tables[column.table]), query
        [output] = event["outputs"]
        assert select.named_selects == columns(output)
        for item in select.selects:
            sources = output["facets"]["columnLineage"]["fields"][item.alias_or_name]["inputFields"]
            named = {(tables[column.table]["name"], column.name) for column in item.find_all(sqlglot.exp.Column)}
            assert {(source["name"], source["field"]) for source in sources} == named


def test_snapshot_ids_are_too_large_for_a_double_and_reads_name_the_latest(events):
    latest, reads = {}, 0
    for event in events:
        for dataset in event["inputs"]:
            if version := dataset["facets"].get("version"):
                assert version["datasetVersion"] == latest[id_of(dataset)]
                reads += 1
        latest |= {
            id_of(d): d["facets"]["version"]["datasetVersion"] for d in event["outputs"] if "version" in d["facets"]
        }
    assert reads > 100
    assert all(2**53 < int(snapshot) < 2**63 for snapshot in latest.values())


def test_one_failure_is_recovered_by_a_retry_and_one_is_not(events):
    failed, retried = (e for e in ends(events, landmarks.RETRIED_JOB_ID) if day_of(e) == story.RETRY_DAY)
    assert (failed["eventType"], retried["eventType"]) == ("FAIL", "COMPLETE")
    assert failed["run"]["runId"] != retried["run"]["runId"]
    assert "Traceback" in failed["run"]["facets"]["errorMessage"]["stackTrace"]
    assert retried["run"]["facets"]["airflow"]["taskInstance"]["log_url"].endswith("try_number=2")
    assert [e["eventType"] for e in ends(events, landmarks.FAILED_JOB_ID)[-3:]] == ["COMPLETE", "FAIL", "FAIL"]


def test_the_schema_changes_on_its_day(events):
    reads = [(e, d) for e in events for d in e["inputs"] if id_of(d) == landmarks.SCHEMA_CHANGE_NODE_ID]
    assert {day_of(e) for e, d in reads if "discount_code" in columns(d)} == set(range(story.SCHEMA_CHANGE_DAY + 1))


def test_the_sql_changes_once_and_gains_an_input(events):
    by_day = {day_of(event): event for event in writes(events, landmarks.SQL_CHANGE_NODE_ID)}
    before, after = by_day[story.SQL_CHANGE_DAY + 1], by_day[story.SQL_CHANGE_DAY]
    assert set(map(id_of, after["inputs"])) - set(map(id_of, before["inputs"])) == {landmarks.NEW_INPUT_NODE_ID}
    assert len({event["job"]["facets"]["sql"]["query"] for event in by_day.values()}) == 2


def test_the_backfill_rewrites_older_partitions(events):
    written = [e["outputs"][0] for e in writes(events, landmarks.BACKFILL_NODE_ID) if day_of(e) == story.BACKFILL_DAY]
    partitions = [d["outputFacets"]["subset"]["outputCondition"]["partitions"][0]["dimensions"]["dt"] for d in written]
    assert partitions == ["2026-05-25", "2026-05-21", "2026-05-22", "2026-05-23"]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_one_read_is_overtaken_by_a_write(seed):
    events = list(generate_events(END, seed))
    starts = {e["run"]["runId"]: time_of(e) for e in events if e["eventType"] == "START"}
    landings = [time_of(event) for event in writes(events, landmarks.OVERTAKEN_INPUT_NODE_ID)]
    readers = writes(events, landmarks.FAILED_TEST_NODE_ID)
    overtaken = [day_of(e) for e in readers if any(starts[e["run"]["runId"]] < t < time_of(e) for t in landings)]
    assert overtaken == [story.OVERTAKEN_READ_DAY]


def test_the_bad_load_fails_a_test_and_reaches_the_dashboard(events):
    *usual, bad = writes(events, landmarks.BAD_LOAD_NODE_ID)
    assert 0.3 < rows(bad) / rows(usual[-1]) < 0.5
    assert min(map(rows, usual)) > 0.7 * max(map(rows, usual))
    reached = {landmarks.BAD_LOAD_NODE_ID}
    for event in events[events.index(bad) :]:
        if event["eventType"] == "COMPLETE" and reached.intersection(map(id_of, event["inputs"])):
            reached.update(map(id_of, event["outputs"]))
    assert {landmarks.FAILED_TEST_NODE_ID, landmarks.START_NODE_ID} <= reached
    failed_tests = {
        (day_of(event), id_of(dataset))
        for event in events
        for dataset in event["inputs"]
        for result in dataset["facets"].get("dataQualityAssertions", {}).get("assertions", [])
        if not result["success"]
    }
    assert failed_tests == {(story.BAD_LOAD_DAY, landmarks.FAILED_TEST_NODE_ID)}
