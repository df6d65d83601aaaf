"""Services in a lineage graph, and in an impact."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.answers import get
from tests.support.commands import output_of
from tests.support.core import join_id, parse_time
from tests.support.events import at, dataset, ingest, run
from tests.support.pages import Page
from tests.support.spans import CLIENT, send, span
from tests.support.traffic import DATABASE, declare_edge, statement, table, table_id

pytestmark = pytest.mark.django_db
DAY = 1440
REPORT = table_id("report")


def owned_by(name):
    return {"ownership": {"owners": [{"name": name}]}}


@pytest.fixture
def nights():
    """Three nights, two days apart, on which `clean` and then `report` are built from `orders`."""
    for night in range(3):
        start = 2 * DAY * night + 60
        clean, report = (table(name, label=f"v{night}", lifecycle="OVERWRITE") for name in ("clean", "report"))
        report["facets"] |= owned_by("finance")
        ingest(
            run(f"c{night}", "clean", start, start + 1, [table("orders")], [clean]),
            run(f"r{night}", "report", start + 2, start + 3, [table("clean")], [report], job_facets=owned_by("etl")),
        )


@pytest.fixture
def traces(nights):
    second = 2 * DAY + 63
    send(
        statement("old-shop", "INSERT", "orders", 30),
        statement("shop", "INSERT", "orders", second - 30),
        statement("support", "SELECT", "orders", second - 20),
        statement("early", "SELECT", "report", second - 0.01),
        *(statement("api", "SELECT", "report", minute) for minute in (second, second + 2 * DAY - 0.01)),
        statement("late", "SELECT", "report", second + 2 * DAY),
    )


def services_of(picture):
    names = [card["name"].removeprefix("shop.public.") for card in picture["cards"]]
    edges = [edge for edge in picture["edges"] if edge.get("provenance") == "trace"]
    return {(names[edge["origin"]], names[edge["destination"]]) for edge in edges}


def test_each_view_gets_the_services_of_its_time_on_one_layout(traces):
    def draw(node_id, **parameters):
        return get("graph", nodeId=node_id, services="true", **parameters)

    stops = [draw(f"{REPORT}@v{night}") for night in range(3)]
    assert list(map(services_of, stops)) == [
        {("old-shop", "orders"), ("report", "early")},
        {("shop", "orders"), ("report", "api")},
        {("report", "late")},
    ]
    assert len({stop["layoutKey"] for stop in stops}) == 1
    assert all(stop["stable"] for stop in stops)
    assert services_of(draw(REPORT, at=at(2 * DAY + 64))) == {
        ("shop", "orders"),
        ("report", "early"),
        ("report", "api"),
    }
    assert services_of(draw(REPORT, **{"from": at(0), "to": at(DAY)})) == {("old-shop", "orders")}
    assert services_of(draw(f"{REPORT}@v1", direction="upstream")) == {("shop", "orders")}
    assert services_of(get("graph", nodeId=f"{REPORT}@v1")) == set()
    assert "api reads shop.public.report @v1  2 reads" in output_of("graph", f"{REPORT}@v1", "--services")
    assert 'data-node="service:api"' in output_of("graph", f"{REPORT}@v1", "--services", "--format", "svg")


@pytest.mark.parametrize(
    "options",
    [
        {"group": "namespace", "folded": "true"},
        {"group": "parent"},
        {"hideRuns": "true"},
        {"onlyNamespace": "etl"},
        {"compare": "previous"},
        {"columns": "all"},
    ],
)
def test_services_stand_beside_the_other_options(traces, options):
    picture = get("graph", nodeId=f"{REPORT}@v1", services="true", **options)
    assert picture["counts"]["services"] == 2


def test_impact_lists_the_services_that_read_a_version_while_it_was_current(traces):
    bad = f"{table_id('clean')}@v1"
    reply = get("impact", nodeId=bad)
    [read] = reply["services"]
    assert (read["serviceId"], read["nodeId"], read["reads"]) == ("api", reply["affected"][0]["nodeId"], 2)
    assert parse_time(read["firstRead"]) == parse_time(at(2 * DAY + 63))
    assert {one["serviceId"] for one in get("impact", nodeId=table_id("clean"))["services"]} == {"early", "api", "late"}
    cards = get("graph", nodeId=bad, services="true", impact="true")["cards"]
    badges = {card["name"]: [tag["text"] for tag in card.get("badges", ())] for card in cards}
    assert (badges["api"], badges["shop"]) == (["read it"], [])


def test_a_view_passes_bad_data_to_a_service_only_while_its_input_holds_it(nights):
    ingest(run("v", "make_view", 70, 71, [table("report")], [table("latest", view=True)]))
    send(*(statement(f"day-{day}", "SELECT", "latest", day * DAY) for day in (1, 3, 5)))
    assert [one["serviceId"] for one in get("impact", nodeId=f"{REPORT}@v1")["services"]] == ["day-3"]


def test_the_owners_to_tell_come_from_facets_declared_edges_and_notes(traces, client):
    api, report = ("service", "api"), ("dataset", join_id(DATABASE, "shop.public.report"))
    declare_edge(("owner", "web"), api, "owns")
    declare_edge(("owner", "web"), report, "owns")
    declare_edge(("owner", "former"), api, "owns", valid_from=at(0), valid_until=at(1))
    declare_edge(("owner", "bystander"), ("service", "late"), "owns")
    assert client.post("/edit?kind=job&namespace=etl&name=clean", {"owners": "ada"}).status_code == 302
    assert get("impact", nodeId="run:c1")["owners"] == [
        {"name": "ada", "nodeIds": [table_id("clean"), "job:etl:clean"], "serviceIds": [], "exposureIds": []},
        {"name": "etl", "nodeIds": ["job:etl:report"], "serviceIds": [], "exposureIds": []},
        {"name": "finance", "nodeIds": [REPORT], "serviceIds": [], "exposureIds": []},
        {"name": "web", "nodeIds": [REPORT], "serviceIds": ["api"], "exposureIds": []},
    ]
    assert "  web  (1 dataset, api)" in output_of("impact", "run:c1")
    text = Page(client, "/run", nodeId="run:c1", tab="impact").text
    assert "api 2 reads of" in text
    assert "Service: api" in text


def test_a_store_with_no_spans_is_only_asked_whether_it_has_any(nights):
    with CaptureQueriesContext(connection) as queries:
        assert get("impact", nodeId="run:c1")["services"] == []
    assert sum("graphapp_span" in query["sql"] for query in queries) == 1
    with CaptureQueriesContext(connection) as queries:
        get("graph", nodeId=REPORT)
    assert not any("graphapp_span" in query["sql"] for query in queries)


@pytest.mark.parametrize(
    ("system", "host", "matches"),
    [
        ("aws.redshift", "main.c1.eu-west-1.redshift.amazonaws.com", True),
        ("postgresql", "main.c1.eu-west-1.redshift.amazonaws.com", True),
        ("aws.redshift", "other.c1.eu-west-1.redshift.amazonaws.com", False),
    ],
)
def test_a_redshift_table_is_known_by_the_cluster_and_region_in_its_host(system, host, matches):
    ingest(run("r", "load", 0, 1, [], [dataset("dw.marts.sales", "redshift://main.eu-west-1:5439")]))
    attributes = {"db.system.name": system, "server.address": host, "db.namespace": "dw"}
    attributes |= {"db.collection.name": "marts.sales", "db.operation.name": "SELECT"}
    send(span("api", CLIENT, 120, 1, attributes=attributes))
    assert len(get("impact", nodeId="run:r")["services"]) == matches


def test_an_incidents_page_names_once_a_service_that_read_two_bad_tables(client, nights):
    send(*(statement("api", "SELECT", name, 4 * DAY + 70) for name in ("clean", "report")))
    marked = client.put(f"/api/v1/verdicts?nodeId={table_id('clean')}@latest&verdict=bad").json()
    text = Page(client, "/incident", id=marked["incidentId"]).text
    assert text.count("read the bad data") == 1
    assert "api read the bad data 2 times" in text
