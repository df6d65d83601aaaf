import pytest

from graphapp.models import Block, CopiedStretch, Run
from graphapp.operations.imports.marquez_client import CopyFailed, MarquezClient
from graphapp.operations.imports.marquez_copy import MarquezCopy
from tests.support.access import REQUIRED, bearer
from tests.support.answers import get
from tests.support.commands import output_of, run_command
from tests.support.events import captured, dataset, dataset_event, event, ingest, job_event, run
from tests.support.fake_servers import Marquez, serving
from tests.support.invariant import assert_same, every_reply, scratch_store

pytestmark = pytest.mark.django_db


@pytest.fixture
def marquez(tune):
    tune(marquez_stretch_events=10)
    tune(marquez_retry_seconds=(0, 0))
    stand_in = Marquez()
    with serving(stand_in) as stand_in.url:
        yield stand_in


def copy(url, token="", notices=None):
    copying = MarquezCopy(MarquezClient(url, token, ([] if notices is None else notices).append))
    progress = []
    assert copying.run(lambda *step: progress.append(step))
    assert progress[-1][0] == progress[-1][1]
    return copying.report


def starts(prefix, minutes):
    return [event("START", f"{prefix}{number}", "load", minute) for number, minute in enumerate(minutes)]


def assert_has_all(marquez):
    expected = {item["run"]["runId"] for item in marquez.events if "run" in item}
    assert set(Run.objects.values_list("run_id", flat=True)) == expected


def test_ties_far_dates_and_unlisted_kinds_cost_no_event(marquez):
    far = [
        {**start, "eventTime": f"{year}-01-01T00:00:00+02:00"}
        for start, year in zip(starts("far", [0, 0]), (1969, 2031), strict=True)
    ]
    unlisted = [job_event("plan", 7), *(dataset_event(500, dataset(f"t{number}")) for number in range(15))]
    marquez.events += [*starts("tie", [7] * 95), *starts("r", range(40)), *far, *unlisted]
    report = copy(marquez.url + "/api/v1/events/lineage/")
    assert_has_all(marquez)
    assert (report.new, report.duplicate, report.skipped) == (137, 0, 16)
    assert set(Block.objects.values_list("sender", flat=True)) == {marquez.url}


def test_events_that_arrive_meanwhile_are_copied_whatever_their_date(marquez):
    marquez.events += starts("r", range(100, 160))
    arrivals = starts("late", [0, 100, 101, 130, 5000])

    def arrive(page):
        if page and arrivals:  # counted in this very reply, but not listed in it
            marquez.events.append(arrivals.pop(0))
            marquez.events.append({**starts(f"beside{len(arrivals)}", [0])[0], "eventTime": page[0]["eventTime"]})

    marquez.between_queries = arrive
    assert copy(marquez.url).new == 70
    assert_has_all(marquez)


def test_a_later_run_reads_only_where_something_was_added(marquez):
    marquez.events += starts("r", range(200))
    copy(marquez.url)
    marquez.listed = 0
    assert (copy(marquez.url).new, marquez.listed) == (0, 0)
    marquez.events += starts("late", [-9, 50, 300])
    assert copy(marquez.url).new == 3
    assert marquez.listed < 35
    assert_has_all(marquez)


def test_what_retention_deletes_there_hides_nothing_new_and_stays_here(marquez):
    marquez.events += starts("r", range(30))
    copy(marquez.url)
    marquez.events[:5] = starts("new", range(10**7, 10**7 + 5))
    assert copy(marquez.url).new == 5
    assert Run.objects.count() == 35


def test_a_server_that_never_rests_does_not_hold_the_command_for_ever(marquez):
    marquez.events += starts("r", [1])
    marquez.between_queries = lambda page: marquez.events.extend(
        starts(f"n{len(marquez.events)}-", [1] if page else [])
    )
    assert not MarquezCopy(MarquezClient(marquez.url, "", print)).run(lambda *step: None)


def test_it_retries_then_gives_up_and_resumes_where_it_was(marquez):
    marquez.events += starts("r", range(100))
    troubles = [None, (500, {}, {}), False, (429, {}, {"Retry-After": "0"})]
    marquez.interrupt = lambda query: troubles.pop(0) if troubles else marquez.listed > 50 and (503, {}, {})
    notices = []
    with pytest.raises(CopyFailed, match=r"gave up on the events from 2026-03-01T.*503"):
        copy(marquez.url, notices=notices)
    assert len(notices) == 5
    assert Run.objects.count() == sum(CopiedStretch.objects.values_list("count", flat=True)) > 50
    marquez.interrupt = lambda query: False
    copy(marquez.url)
    assert marquez.listed == 100
    assert_has_all(marquez)


def test_events_are_not_kept_without_their_place(marquez, monkeypatch):
    marquez.events += starts("r", range(3))
    monkeypatch.setattr(CopiedStretch, "save", lambda *args, **options: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        copy(marquez.url)
    assert not Block.objects.exists()


def test_ties_that_a_capped_page_would_lose_are_an_error(marquez):
    marquez.events += starts("tie", [7] * 60)
    marquez.largest_page = 20
    with pytest.raises(CopyFailed, match="order changes between replies"):
        copy(marquez.url)


def test_the_nulls_that_marquez_adds_change_no_reply(marquez):
    marquez.events += captured("airflow-killed.jsonl") + run("r", "load", 1, 2, ["a"], [dataset("b", columns="x")])
    with scratch_store():
        ingest(marquez.events)
        expected = every_reply()
    report = copy(marquez.url)
    assert (report.new, report.warned) == (len(marquez.events), 0)
    assert_same(every_reply(), expected)


def test_odd_text_arrives_whole(marquez):
    marquez.events.append(event("START", "r", "nul\0 half\ud800 é", 1))
    assert copy(marquez.url).new == 1
    assert get("jobs")["jobs"][0]["name"] == "nul\ufffd0000 half\ufffdd800 é"


def test_a_token_is_sent_but_never_shown_or_passed_on(marquez):
    marquez.token, marquez.events = "right-secret", starts("r", [1])
    for token in ("wrong-secret", "bad\nsecret"):
        with pytest.raises(CopyFailed, match="token") as failure:
            copy(marquez.url, token)
        assert "secret" not in str(failure.value)
    assert copy(marquez.url, "right-secret").new == 1

    asked = []
    with serving(asked.append) as elsewhere:
        marquez.interrupt = lambda query: (302, {}, {"Location": f"{elsewhere}/login?next=x"})
        with pytest.raises(CopyFailed, match=f"redirects to {elsewhere}/login,"):
            copy(marquez.url, "right-secret")
    assert not asked


def test_an_address_that_is_not_marquez_is_explained(marquez):
    with pytest.raises(CopyFailed, match="404"):
        copy(marquez.url + "/web")
    with pytest.raises(CopyFailed, match="must look like"):
        copy(marquez.url.replace("//", "//me:secret@"))
    marquez.interrupt = lambda query: (200, "<html>", {})
    with pytest.raises(CopyFailed, match="does not answer as Marquez"):
        copy(marquez.url)


@pytest.fixture(scope="module")
def source(start_module_server):
    """Another of ours, with every kind of event and a password in one. `tokens` has the secrets by their names."""
    server = start_module_server(env=REQUIRED)
    team = ("admin", "--namespace", "etl", "--namespace", "db")
    server.tokens = {
        name: server.cli("token", "create", name, "--role", *rights).stdout.strip()
        for name, rights in {"admin": ("admin",), "reader": ("read",), "team": team}.items()
    }
    table = dataset("t", dataSource={"name": "db", "uri": "postgres://etl:hunter2@db"})
    server.events = [
        *starts("tie", [7] * 300),
        *captured("airflow.jsonl"),
        *run("r", "load", 0, 1, outputs=[table]),
        job_event("plan", 1),
        dataset_event(2, dataset("t")),
        event("START", "undated", "load", None),
        {**starts("last", [0])[0], "eventTime": "9999-12-31T23:59:59Z"},
    ]
    server.post("/api/v1/lineage/batch", json=server.events, headers=bearer(server.tokens["admin"])).raise_for_status()
    return server


def test_the_command_copies_every_kind_from_another_of_ours(source, monkeypatch):
    command, token = ("ingest", "--from-marquez", source.url), source.tokens["admin"]
    refused = run_command(*command)
    assert (refused.returncode, "401" in refused.stderr) == (1, True)
    with monkeypatch.context() as patch:
        patch.setenv("LINEAGE_MARQUEZ_TOKEN", token)
        assert output_of(*command) == f"{len(source.events)} new, 0 duplicate, 0 rejected, 0 skipped, 2 warnings\n"
    assert output_of("export") == source.cli("export").stdout
    again = output_of(*command, "--marquez-token", token, "--from-start")
    assert again.startswith(f"0 new, {len(source.events)} duplicate")


@pytest.mark.parametrize(
    ("name", "masks", "leaves_out"), [("admin", False, False), ("reader", True, False), ("team", True, True)]
)
def test_a_token_that_does_not_get_events_as_they_were_sent_is_warned_of_once(source, name, masks, leaves_out):
    copied = run_command("ingest", "--from-marquez", source.url, "--marquez-token", source.tokens[name])
    count = len(source.events) - (len(captured("airflow.jsonl")) if leaves_out else 0)
    assert (copied.returncode, copied.stdout.split()[:2]) == (0, [str(count), "new,"])
    assert ("hunter2" not in output_of("export")) == masks
    assert (copied.stderr.count("arrive as ***"), copied.stderr.count("left out")) == (masks, leaves_out)
