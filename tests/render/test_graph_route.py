"""GET /graph and `lineage-viewer graph`, on stored events."""

import io
import json
import re

import pytest
from django.core.management import CommandError, call_command
from drf_spectacular.generators import SchemaGenerator

from graphapp.queries.graph import PictureQuery
from graphapp.render.cards.arrangement import arrange
from tests.support.commands import run_command
from tests.support.core import FORMATS, write_transaction
from tests.support.events import at, captured, dataset, event, ingest, run
from tests.support.pictures import RENTALS, assert_still, versions
from tests.support.server import FIXTURES, ROOT, run_cli


def names(picture):
    return {card.name for card in picture.cards}


def pairs(picture):
    return {(picture.cards[edge.origin].name, picture.cards[edge.destination].name) for edge in picture.edges}


def command(*args):
    output = io.StringIO()
    call_command("graph", *args, stdout=output)
    return output.getvalue()


def test_scrubbing_dbt_moves_no_card(client, draw):
    ingest(captured("dbt-duckdb.jsonl"))
    query = {"nodeId": RENTALS + "@latest", "direction": "upstream"}
    assert client.get("/api/v1/graph", query, HTTP_ACCEPT="image/svg+xml").status_code == 200
    times = sorted({e["eventTime"] for e in captured("dbt-duckdb.jsonl") if "fct_rentals" in str(e.get("outputs"))})
    stops = {picture.focus: picture for picture in (draw(RENTALS + "@latest", at=time) for time in times[1:])}
    assert len(stops) == 3
    assert len({len(picture.cards) for picture in stops.values()}) > 1
    for pictures in (stops.values(), [draw(RENTALS, at=time) for time in times]):
        assert len({picture.layout_key for picture in pictures}) == 1
        places = {(card.id, card.x, card.y, card.title) for picture in pictures for card in picture.cards}
        assert len(places) == len({place[0] for place in places})


def test_new_events_reach_a_cached_layout_and_the_cache_changes_nothing(get, draw):
    ingest(run("r1", "load", 0, 1, ["a"], ["b"]))
    assert names(draw("dataset:db:b")) == {"a", "load", "b"}
    ingest(run("r2", "report", 2, 3, ["b"], ["c"]))
    assert draw("dataset:db:b").stable
    warm = get("dataset:db:b", at=at(1)).content
    with write_transaction():  # a new revision, so nothing that was kept applies
        pass
    arrange.cache_clear()
    assert get("dataset:db:b", at=at(1)).content == warm


def test_a_fan_is_cut_revealed_and_expanded(draw):
    ingest(*(run(f"r{n}", f"job{n:02}", n, n + 1, ["hub"], [f"out{n:02}"]) for n in range(30)))
    ingest(run("last", "next", 50, 51, ["out00"], ["far"]))
    few = draw("dataset:db:hub", fanOut=2, depth=1)
    assert [card.beyond_downstream for card in few.cards if card.focus] == [28]
    more = draw("dataset:db:hub", fanOut=2, depth=1, reveal=["job:etl:job29"], expandDownstream=["dataset:db:out00"])
    assert names(more) - names(few) == {"job29", "out29", "next", "far"}
    assert draw("dataset:db:hub", maxNodes=9).truncated


def test_options_arrive_from_the_query(draw):
    ingest(run("r1", "j1", 0, 1, ["s.a"], ["s.tmp"]), run("r2", "j2", 2, 3, ["s.tmp"], [dataset("t.b", "lake")]))
    assert pairs(draw("dataset:db:s.a", hideRuns="true", hide=["tmp", "other"])) == {("s.a", "t.b")}
    assert names(draw("dataset:db:s.a", onlyNamespace=["etl"])) == {"s.a", "j1", "j2"}
    assert "lake" in names(draw("dataset:db:s.a", group="namespace", fold=["group:namespace:lake"]))


def test_a_dag_opens_on_its_tasks(draw):
    ingest(captured("airflow.jsonl"))
    picture = draw("job:bikeshop-airflow:workshop_nightly", group="parent")
    assert [frame.title for frame in picture.frames] == ["workshop_nightly"]
    assert {card.title for card in picture.cards if card.group} >= {"workshop_nightly", "extract_faults", "faults.csv"}


def test_jobs_that_share_a_run_id_keep_their_own_edges(draw):
    ingest(run("r", "one", 0, 1, ["a"], ["b"]), run("r", "two", 0, 1, ["c"], ["d"]))
    assert pairs(draw("run:r")) == {("a", "one"), ("one", "b"), ("c", "two"), ("two", "d")}


def test_a_job_version_lists_its_runs(draw):
    ingest(*(run(f"r{n}", "load", 2 * n, 2 * n + 1, ["a"], ["b"]) for n in range(120)))
    (job,) = [card for card in draw("job:etl:load@latest").cards if card.focus]
    assert [row.id for row in job.rows if row.focus] == ["run:r119"]
    assert job.subtitle.endswith("120 runs")


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_takes_any_name(get, form):
    name = 'a"\r\n\x00\ud800<b>数据'
    ingest(event("COMPLETE", "r", name, None, [name], [dataset(name * 1000, label=name, rows=2**63 - 1)]))
    reply = get("run:r", format=form)
    assert reply.status_code == 200
    assert reply["Content-Type"].startswith(FORMATS[form].media_type)
    if form != "json":
        assert re.fullmatch(
            rf'inline; filename="lineage-a\w+-run-r\.{FORMATS[form].extension}"', reply["Content-Disposition"]
        )


@pytest.mark.parametrize(
    "query", [{"format": "png"}, {"timeZone": "Mars/Olympus"}, {"timeZone": "../x"}, {"fanOut": 0}, {"group": "x"}]
)
def test_a_bad_parameter_is_named(get, query):
    reply = get("run:r", **query)
    assert reply.status_code == 400
    assert reply.json()["message"].startswith(f"{next(iter(query))}: ")


def test_the_schema_and_the_manual_cover_every_parameter():
    schema = SchemaGenerator().get_schema(public=True)
    operation = schema["paths"]["/api/v1/graph"]["get"]
    assert {parameter["name"] for parameter in operation["parameters"]} == set(PictureQuery().fields)
    assert set(operation["responses"]["200"]["content"]) == {form.media_type for form in FORMATS.values()}
    assert "layoutKey" in schema["components"]["schemas"]["Picture"]["required"]
    manual = (ROOT / "docs/graph-format.md").read_text()
    assert [name for name in PictureQuery().fields if f"`{name}`" not in manual] == []


def test_the_command_prints_what_the_api_sends(client, get):
    ingest(captured("dbt-duckdb.jsonl"))
    for node in (RENTALS, RENTALS + "@latest"):
        assert json.loads(command(node, "--format", "json")) == client.get("/api/v1/lineage", {"nodeId": node}).json()
    drawn = command(RENTALS, "--format", "svg", "--depth", "1", "--hide-runs", "--hide", "stg_b*", "--theme", "dark")
    assert drawn == get(RENTALS, format="svg", depth=1, hideRuns="true", hide="stg_b*", theme="dark").text


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--max-nodes", "0"], "--max-nodes: "),
        (["--at", "yesterday"], "--at: 'yesterday' is not a time"),
        (["--hide-runs"], "--hide-runs does not apply to --format tree"),
    ],
)
def test_the_command_names_a_bad_flag(args, message):
    with pytest.raises(CommandError, match=message):
        command("run:r", *args)


@pytest.mark.django_db
def test_the_command_prints_a_tree_or_fails_with_suggestions():
    ingest(captured("dbt-duckdb.jsonl"))
    tree = run_command("graph", RENTALS + "@latest", "--direction", "upstream")
    assert (tree.returncode, tree.stdout.count("─ bikeshop.main_staging.")) == (0, 3)
    unknown = run_command("graph", RENTALS[:-1])
    assert (unknown.returncode, unknown.stdout) == (1, "")
    assert f"Did you mean:\n  {RENTALS}\n" in unknown.stderr


@pytest.mark.processes
def test_every_process_draws_the_same_picture(tmp_path):
    run_cli("ingest", FIXTURES / "dbt-structured.jsonl", data_dir=tmp_path)
    args = ("graph", RENTALS + "@latest", "--format", "svg", "--group", "schema", "--hide", "stg_*")
    first, second = (run_cli(*args, data_dir=tmp_path, env={"PYTHONHASHSEED": seed}).stdout for seed in "12")
    assert "data-node" in first
    assert first == second


def test_a_time_zone_may_have_lost_its_plus(get):
    ingest(run("r1", "load", 0, 1, ["a"], ["b"]))
    assert b"times in Etc/GMT+5" in get("dataset:db:b", format="svg", timeZone="Etc/GMT 5").content


def fan(night, readers):
    start = 10 * night
    events = run(f"fill-{night}", "fill", start, start + 1, [], ["hub"])
    for n in readers:
        events += run(f"r{n}-{night}", f"read_{n:03}", start + 2, start + 3, ["hub"], [f"out_{n:03}"])
    return events


def test_scrubbing_a_graph_that_is_cut_short_moves_no_card(client, draw):
    ingest(fan(0, range(30)), fan(1, range(3, 33)), fan(2, range(1, 40, 2)))
    pictures = [draw(version, maxNodes=30) for version in versions(client, "dataset:db:hub")]

    assert all(picture.truncated for picture in pictures)
    assert_still(pictures)
    for picture, readers in zip(pictures, (30, 30, 20), strict=True):
        (hub,) = [card for card in picture.cards if card.focus]
        assert hub.beyond_downstream + sum(card.name.startswith("read_") for card in picture.cards) == readers


@pytest.mark.parametrize("form", ["svg", "dot", "mermaid", "graphml", "csv"])
def test_an_export_says_its_moment_in_its_text_and_name_and_keeps_the_selection(get, form):
    ingest(fan(0, [1]), fan(1, [1]))
    asked = [{"at": at(5)}, {}, {"from": at(0), "to": at(5)}, {"version": "latest"}]
    replies = [get("dataset:db:hub", format=form, **query) for query in asked]
    moments = [
        "as of 2026-03-01 00:05:00",
        "as of 2026-03-01 00:13:00",
        "UTC to 2026-03-01 00:05:00",
        "of 2026-03-01 00:11:00",
    ]

    assert all(moment in reply.text for moment, reply in zip(moments, replies, strict=True))
    assert len({reply["Content-Disposition"] for reply in replies}) == 4
    selected = get("dataset:db:hub", format=form, select="dataset:db:out_001").text
    assert selected.count("selected") > replies[1].text.count("selected")


def test_a_large_mermaid_export_keeps_to_what_mermaid_opens_and_says_what_it_left_out(get):
    ingest(fan(0, range(400)))
    chart = get("dataset:db:hub", format="mermaid").text

    assert len(chart) <= 50_000
    assert 450 < chart.count("-->") < 500
    assert "cards are left out" in chart
    assert '["hub"]' in chart
