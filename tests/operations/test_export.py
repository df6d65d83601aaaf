import json
import subprocess

import pytest

from graphapp.util.atomic_files import drafting
from tests.support.commands import output_of, run_command
from tests.support.core import Record, import_records
from tests.support.events import FIXTURES, at, captured, dataset, dataset_event, event, ingest, job_event, run
from tests.support.invariant import assert_same, every_reply, scratch_store
from tests.support.server import CLI, ROOT, environment, run_cli


def exported(*flags):
    return output_of("export", *flags).encode()


def values(*flags):
    return [json.loads(line) for line in exported(*flags).splitlines()]


def ingest_texts(texts):
    return import_records([Record(text, "test", "") for text in texts], sender="test")


@pytest.mark.django_db
def test_an_export_gives_an_empty_store_the_same_replies():
    events = [*captured("airflow.jsonl"), job_event("plan", 1, ["a"], ["b"]), dataset_event(2, dataset("b", label="7"))]
    with scratch_store():
        ingest_texts(json.dumps(item, indent=2).encode() for item in events)
        expected, lines = every_reply(), exported()
    assert ingest_texts(reversed(lines.splitlines())).new == len(events)
    assert_same(every_reply(), expected)
    assert exported() == lines


@pytest.mark.django_db
def test_each_event_is_one_line_with_its_value_unchanged():
    text = '{\r\n\t"job": {"name": "a\\n b\u2028\x85 \\u0000\\ud800"},\r "id":\n 9007199254740993.0, "é": 1E400\n}'
    ingest_texts([text.encode()])
    (line,) = exported().decode().splitlines()
    assert json.loads(line, parse_float=str) == json.loads(text, parse_float=str)
    assert ingest_texts([line.encode()]).duplicate == 1


@pytest.mark.django_db
def test_pages_lose_nothing_among_equal_times_and_both_ends_count(tune):
    tune(export_page_events=4)
    tune(export_page_bytes=400)
    ingest([event("START", f"r{number}", "load", number // 10) for number in range(40)])
    found = values("--from", at(1), "--to", at(2))
    assert [item["eventTime"] for item in found] == [at(1)] * 10 + [at(2)] * 10
    assert {item["run"]["runId"] for item in found} == {f"r{number}" for number in range(10, 30)}


@pytest.mark.django_db
def test_a_namespace_takes_whole_runs_and_linked_names():
    lake, linked = dataset("x", "lake"), dataset("y", "s3://b", link=("lake", "y", "TABLE"))
    wanted = [
        event("START", "r1", "load", 1),
        event("COMPLETE", "r1", "load", 2, [], [lake]),
        event("COMPLETE", "r2", "load", 3, [linked]),
        job_event("plan", 4, [lake]),
        dataset_event(5, lake),
    ]
    other = dataset_event(9, dataset("z", "other"))
    ingest(wanted, run("r3", "load", 6, 7, ["a"]), job_event("plan", 8, ["a"]), other)
    assert values("--namespace", "lake") == wanted
    assert values("--namespace", "lake", "--namespace", "other") == [*wanted, other]
    assert len(values("--namespace", "etl")) == 7


def test_a_draft_that_fails_leaves_the_old_file(tmp_path):
    file = tmp_path / "events.jsonl"
    file.write_text("old")
    with pytest.raises(ZeroDivisionError), drafting(file) as draft:
        draft.write_text("new") / 0
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(file, "old")]


@pytest.mark.django_db
def test_the_command_writes_a_file_or_says_why_not(tmp_path):
    file = tmp_path / "out.jsonl"
    output_of("ingest", FIXTURES / "dbt-structured.jsonl")
    output_of("export", "--output", file, "--from", "2000-01-01")
    assert sorted(file.read_text().splitlines()) == sorted((FIXTURES / "dbt-structured.jsonl").read_text().splitlines())
    assert output_of("export") == file.read_text()

    result = run_command("export", "--namespace", "typo")
    assert (result.stdout, result.stderr) == ("", "warning: there is no namespace 'typo'\n")
    result = run_command("export", "-o", tmp_path / "absent" / "out.jsonl")
    assert result.returncode == 1
    assert "out.jsonl: No such file or directory" in result.stderr


@pytest.mark.processes
def test_the_command_ends_quietly_when_its_pipe_closes(tmp_path):
    run_cli("ingest", FIXTURES / "dbt-structured.jsonl", data_dir=tmp_path)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*CLI, "export"], env=environment(tmp_path), cwd=ROOT, **pipes) as process:
        assert process.stdout.readline() in (FIXTURES / "dbt-structured.jsonl").read_bytes().splitlines(keepends=True)
        process.stdout.close()
        assert process.stderr.read() == b""
