"""Whatever looks like a damaged event is rejected by its line, and costs no sound one."""

import io
import json
from pathlib import Path

import pytest

from tests.support.core import Limits, Record, Skipped, Unreadable, read_stream
from tests.support.ways_in import by_batch_route, by_command, by_upload, by_watcher

CUT_FIRST_LINE = Path(__file__).parents[1] / "fixtures" / "cases" / "cut-first-line.jsonl"
LOG_LINE = "2026-05-04 08:00:00 INFO started"


def event(run_id):
    parent = {"run": {"runId": "p"}, "job": {"namespace": "n", "name": "p"}}
    sql = {"query": "select 'ERROR' from t where at > '2026-05-04 08:00:00'"}
    return {
        "eventType": "START",
        "eventTime": "2026-05-04T08:00:00Z",
        "run": {"runId": run_id, "facets": {"parent": parent}},
        "job": {"namespace": "n", "name": "j", "facets": {"sql": sql}},
        "inputs": [{"namespace": "n", "name": "a"}, {"namespace": "n", "name": "b"}],
        "outputs": [{"namespace": "n", "name": "t", "outputFacets": {"outputStatistics": {"rowCount": 12}}}],
    }


def text(run_id, indent=None):
    return json.dumps(event(run_id), indent=indent)


def outcomes(*lines):
    """A run id for each record, the place of each rejection, and "skipped" for each run of other lines."""
    described = {
        Record: lambda item: json.loads(item.data).get("run", {}).get("runId", item.place),
        Unreadable: lambda item: item.place,
        Skipped: lambda item: "skipped",
    }
    items = read_stream(io.BytesIO("\n".join(lines).encode()), "f", Limits())
    return [described[type(item)](item) for item in items]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("way_in", [by_command, by_watcher, by_upload, by_batch_route])
def test_each_way_in_names_the_damaged_lines(way_in, tmp_path):
    file = tmp_path / "events.jsonl"
    file.write_bytes(CUT_FIRST_LINE.read_bytes())
    assert way_in(file) == (2, ["line 1", "line 3"])


def test_an_event_that_has_lost_its_start_anywhere_is_rejected_and_makes_no_log_of_the_file():
    whole = text("cut")
    for cut in range(1, len(whole)):
        assert outcomes(whole[cut:], text("a"), "oops", text("b")) == ["line 1", "a", "line 3", "b"], whole[cut:]
        assert outcomes(text("a"), whole[cut:], "oops", text("b")) == ["a", "line 2", "line 3", "b"], whole[cut:]


def test_a_pretty_printed_event_that_has_lost_its_start_is_rejected():
    whole = text("cut", 2)
    for cut in range(1, len(whole)):
        *rejected, first, second = outcomes(whole[cut:], text("a", 2), text("b", 2))
        assert (first, second) == ("a", "b")
        assert any(place.startswith("line") for place in rejected), whole[cut:]
        assert not {"cut", "p"} & set(rejected), whole[cut:]


@pytest.mark.parametrize(
    "damaged",
    [
        repr(event("x")),
        json.dumps(text("x")),
        text("x").replace('"', '""'),
        text("x").replace('"', "&quot;"),
        text("x").replace('"', "”"),
        text("x").replace('"', ""),
        text("x")[45:],
        text("x")[45:120],
        text("x")[-25:],
        text("x")[:6],
    ],
    ids=["Python", "escaped", "CSV", "HTML", "curly", "shell", "time", "middle", "end", "start"],
)
def test_a_damaged_event_is_rejected_in_a_log_and_among_events(damaged):
    assert outcomes(LOG_LINE, text("a"), damaged, text("b"), "bye") == ["skipped", "a", "line 3", "b", "skipped"]
    assert outcomes(text("a"), damaged, damaged, text("b"), "bye") == ["a", "line 2", "line 3", "b", "line 5"]


def test_the_end_of_an_event_is_rejected_although_a_whole_one_follows_on_its_line():
    for remains in (text("x")[-25:], text("x")[45:]):
        assert outcomes(LOG_LINE, remains + text("a")) == ["skipped", "line 2", "a"]


@pytest.mark.parametrize(
    "line",
    [
        "Using config [a, b]",
        '12:00:00 INFO columns ["a", "b"]',
        'time="2026-05-04T08:00:00Z" level=info msg="up"',
        '127.0.0.1 - - [04/May/2026:08:00:00 +0000] "GET /" 200',
        "[08:00:00] DEBUG {'job': {'inputs': [1]}}",
        "08:00:00 DEBUG Emitting RunEvent(eventTime='2026-05-04T08:00:00Z', eventType=START)",
        'WARN could not open "a.csv": no such file',
        "\tat org.apache.spark.Main.run(Main.scala:12)",
    ],
)
def test_the_other_lines_of_a_log_are_still_skipped(line):
    assert outcomes(line, "Traceback:", line, f"INFO {text('a')}") == ["skipped", "a"]


@pytest.mark.parametrize("indent", [None, 2])
def test_an_event_cut_off_in_marquezs_form_swallows_no_later_event_or_page(indent):
    def page(*texts):
        return f'{{"events": [{", ".join(texts)}], "totalCount": 9}}'

    whole, a, b, c = (text(run_id, indent) for run_id in ("cut", *"abc"))
    for cut in range(1, len(whole)):
        assert outcomes(page(a, whole[:cut], b), page(c)) == ["a", "index 1", "b", "c"], whole[:cut]
        assert outcomes(page(a, whole[:cut])) == ["a", "index 1"], whole[:cut]


def test_a_whole_event_at_the_end_of_a_cut_off_page_is_kept():
    assert outcomes(f'{{"events": [{text("a")}') == ["a", "index 1"]


@pytest.mark.django_db(transaction=True)
def test_source_code_and_tables_beside_event_files_are_still_strays(tmp_path):
    (tmp_path / "script.js").write_text('// Sends events\nsend({\n  to: "server"}\n)\n')
    (tmp_path / "people.csv").write_text('"id","name"\n"1","Ann"\n')
    (file := tmp_path / "events.jsonl").write_text(text("a"))
    assert by_watcher(file) == (1, [])
    assert by_command(tmp_path) == (0, [])
