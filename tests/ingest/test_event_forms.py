"""Awkward events that producers really send."""

import json

import pytest

from graphapp import models
from graphapp.store import log
from tests.support.answers import Graph, dataset_of, get, job_of, reads_of, run_of, version_names, versions_of
from tests.support.core import Record, Skipped, Unreadable, import_records
from tests.support.events import dataset, event, ingest, run

pytestmark = pytest.mark.django_db


def send(*texts):
    return import_records(
        [Record(text.encode(), "f.jsonl", f"line {n}") for n, text in enumerate(texts, 1)], sender="test"
    )


def warned(report):
    return [warning.field for warning in report.warnings]


def test_optional_values_may_be_missing_or_null():
    facets = dict.fromkeys(["schema", "version", "symlinks", "sql", "parent", "unknown"])
    described = {"name": "a", "namespace": "db", "facets": facets, "inputFacets": None}
    typed = {
        "name": "b",
        "namespace": "db",
        "facets": {"schema": {"fields": [{"name": "x", "type": None, "fields": None}]}},
    }
    report = ingest(
        {
            "eventTime": "2026-03-01T00:00:00Z",
            "eventType": None,
            "producer": None,
            "run": {"runId": "r1", "facets": facets},
            "job": {"namespace": "etl", "name": "j", "facets": None},
            "inputs": [described],
            "outputs": [typed],
        }
    )
    assert warned(report) == []
    assert set(Graph("run:r1").edges) == {("a@initial", "r1"), ("r1", "b@r1")}


def test_an_output_name_alone_is_a_completed_run():
    assert warned(ingest({"outputs": [{"name": "t"}]})) == ["eventTime", "job.namespace", "job.name", "run.runId"]
    assert job_of("unknown", "default")["latestRun"]["state"] == "COMPLETED"
    assert len(versions_of("t", "default")) == 1
    assert ingest({"outputs": [{"name": "t"}]}).duplicate == 1


@pytest.mark.parametrize("namespace", [{}, {"namespace": ""}, {"namespace": None}])
def test_a_dataset_with_no_namespace_takes_the_jobs(namespace):
    ingest(event("COMPLETE", "r", "j", 1, [], [{"name": "t", **namespace}]))
    assert version_names("t", "etl") == ["t@r"]


@pytest.mark.parametrize("time", [None, "yesterday", "2026-13-45T00:00:00Z", True, 1e30, {}, "10000-01-01"])
def test_an_event_with_no_usable_time_is_undated(time):
    assert warned(ingest(event("COMPLETE", "r", "j", 1, [], ["t"]) | {"eventTime": time})) == ["eventTime"]
    assert versions_of("t")[0]["createdAt"] == "1970-01-01T00:00:00Z"
    ingest(event("COMPLETE", "later", "j", 1, [], ["t"]))
    assert dataset_of("t")["createdAt"] == "2026-03-01T00:01:00Z"


@pytest.mark.parametrize(
    "time",
    [
        "2026-05-04T08:00:00.000250Z",
        "2026-05-04T13:30:00.000250+05:30",
        "2026-05-04T03:00:00.00025-0500",
        "2026-05-04T08:00:00.000250",
        "2026-05-04 08:00:00.000250 UTC",
        "2026-05-04t08:00:00.000250999z",
        "2026-05-04T08:00:00.000250Z[Europe/London]",
        "2026-05-04T09:00:00.000250[Europe/London]",
        1777881600.00025,
        "1777881600.00025",
        1777881600000.25,
        1777881600000250,
        1777881600000250999,
    ],
)
def test_times_are_read_to_the_microsecond(time):
    assert warned(ingest(event("COMPLETE", "r", "j", 1) | {"eventTime": time})) == []
    assert run_of("r")["endedAt"] == "2026-05-04T08:00:00.000250Z"


def test_a_dataset_with_no_name_is_skipped_and_the_rest_counts():
    report = ingest(event("COMPLETE", "r", "j", 1, [{"namespace": "db"}, None, "a"], ["b"]))
    assert warned(report) == ["inputs[0].name", "inputs[1].name"]
    assert set(reads_of("r")) == {"a@initial"}


def test_an_unknown_event_type_counts_as_other():
    assert warned(ingest(event("START", "r", "j", 1), event("FINISHED", "r", "j", 2))) == ["eventType"]
    assert run_of("r")["state"] == "RUNNING"


def test_a_bad_record_names_its_file_place_field_and_cause_and_costs_no_good_one():
    good = json.dumps(event("COMPLETE", "r", "j", 1))
    report = send(
        '{"job": {"name": "j"}, "inputs": {}}', '{"run": "r"}', good, '{"hello": 1}', '{"run": ', "[]", '{"run": NaN}'
    )
    assert (report.new, report.rejected) == (1, 6)
    assert [str(problem) for problem in report.rejections] == [
        "f.jsonl, line 1: inputs: must be a list, but is an object",
        "f.jsonl, line 2: run: must be an object, but is a string",
        "f.jsonl, line 4: run: not an event: it needs `run`, `job` or `dataset`, but has 'hello'",
        "f.jsonl, line 5: broken JSON: Expecting value: line 1 column 9 (char 8)",
        "f.jsonl, line 6: an event is a JSON object, but this is a list",
        "f.jsonl, line 7: run: must be an object, but is a string",
    ]


@pytest.mark.parametrize(
    "wrong", ["text", 7, [1], {"fields": "x", "identifiers": 3, "datasetVersion": [], "assertions": [{}]}]
)
@pytest.mark.parametrize("facet", ["schema", "symlinks", "version", "columnLineage", "dataQualityAssertions"])
def test_a_known_facet_of_the_wrong_shape_is_kept_but_not_interpreted(facet, wrong):
    report = ingest(event("COMPLETE", "r", "j", 1, [], [dataset("t", **{facet: wrong})]))
    assert warned(report) == [f"outputs[0].facets.{facet}"]
    (version,) = versions_of("t")
    assert (version["facets"][facet], version["fields"], version["label"]) == (wrong, [], None)


def test_a_snapshot_id_is_the_same_label_as_a_number_or_a_string():
    ingest(
        run("w", "j", 0, 1, [], [dataset("t", label=9007199254740993)]),
        run("r", "k", 2, 3, [dataset("t", label="9007199254740993")]),
    )
    assert reads_of("r") == {"t@w#9007199254740993": ("reported", 1)}


def test_events_that_are_equal_as_json_values_are_one():
    first = '{"job":{"name":"é","facets":{"n":{"v":1,"w":0.5}}}}'
    report = send(
        first, '{ "job": {"facets": {"n": {"w": 5e-1, "v": 1.0}}, "name": "\\u00e9"} }', first.replace("1", "2")
    )
    assert (report.new, report.duplicate) == (2, 1)
    assert log.read_bytes([1])[1] == first.encode()


@pytest.mark.parametrize("odd", ["nul\0", "lone\ud800", "x" * 10_000])
def test_text_that_databases_dislike_is_accepted_and_stored_unchanged(odd):
    sent = event("COMPLETE", odd, odd, 1, [], [dataset(odd, odd, label=odd, columns=[odd], rows=2**63)], sql=odd)
    assert "outputs[0].outputFacets.outputStatistics" in warned(ingest(sent))
    assert list(log.read_bytes(models.Event.objects.values_list("id", flat=True)).values()) == [
        json.dumps(sent).encode()
    ]
    (job,) = get("jobs")["jobs"]
    (node,) = Graph(f"run:{job['latestRun']['id']}").outputs(job["latestRun"]["id"])
    assert node.startswith(odd[:3])
    assert job["latestRun"]["outputDatasetVersions"][0]["facets"]["outputStatistics"]["rowCount"] == 2**63


def test_names_that_differ_only_in_such_characters_stay_apart():
    ingest(event("COMPLETE", "r", "j", 1, [], ["a", "a\0", "a\ud800", "a\ud801"]))
    assert get("namespaces/db/datasets")["totalCount"] == 4
    assert dataset_of("a\0")["name"] == "a\ufffd0000"


def test_columns_with_no_type_are_one_column_each_and_nested_ones_are_dotted():
    schema = {"fields": [{"name": "x"}, {"name": "x"}, {"name": "s", "type": "struct", "fields": [{"name": "y"}]}]}
    ingest([event("COMPLETE", f"r{number}", "j", number, [], [dataset("t", schema=schema)]) for number in range(1000)])
    assert [(field["name"], field["type"]) for field in dataset_of("t")["fields"]] == [
        ("x", None),
        ("s", "struct"),
        ("s.y", None),
    ]
    assert models.Content.objects.count() == 1


def test_column_lineage_is_kept_for_a_dataset_that_is_no_input_and_a_column_not_in_the_schema():
    mapping = {"fields": {"ghost": {"inputFields": [{"namespace": "db", "name": "elsewhere", "field": "y"}]}}}
    ingest(event("COMPLETE", "r", "j", 1, [], [dataset("t", columns=["x"], columnLineage=mapping)]))
    (column,) = dataset_of("t")["columnLineage"]
    assert (column["name"], column["inputFields"][0]["dataset"]) == ("ghost", "elsewhere")
    assert reads_of("r") == {}


def test_an_import_resumes_from_a_saved_report_with_true_counts(tune):
    tune(import_batch_items=3)
    records = [Record(json.dumps(event("START", f"r{n}", "j", n)).encode(), "f", f"line {n}") for n in range(7)]
    items = [Skipped("f", 2), Unreadable("f", "line 0", "cut off"), *records]
    saved = []

    def fail_in_the_second_batch(report):
        if saved:
            raise KeyboardInterrupt
        saved.append(report)

    with pytest.raises(KeyboardInterrupt):
        import_records(items, sender="test", on_batch=fail_in_the_second_batch)
    assert models.Event.objects.count() == saved[0].new == 1
    report = import_records(items, sender="test", report=saved[0])
    assert (report.new, report.duplicate, report.rejected, report.skipped) == (7, 0, 1, 2)


def test_an_event_is_no_duplicate_of_its_respelled_form():
    assert ingest([event("START", "r", "j", 1, sql=text) for text in ("a\0", "a\ufffd0000")]).new == 2


def test_the_end_of_time_is_a_time():
    nominal = {"nominalTime": {"nominalStartTime": "2026-03-01", "nominalEndTime": "9999-12-31T23:59:59Z"}}
    assert warned(ingest(event("START", "r", "j", 1, run_facets=nominal))) == []
    assert run_of("r")["nominalEndTime"].startswith("9999-12-31")
