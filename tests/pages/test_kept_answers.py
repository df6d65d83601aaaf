"""What is kept in memory from one post to the next must equal what is worked out afresh."""

import pytest

from graphapp.store.write_lock import write_transaction
from tests.support.answers import get
from tests.support.events import at, dataset, event, ingest, run
from tests.support.pages import Page

pytestmark = pytest.mark.django_db

COPY = "insert into copied select * from source"
OWNED = {"ownership": {"owners": [{"name": "sales"}]}}


def dbt(kind):
    return {"jobType": {"integration": "DBT", "jobType": kind, "processingType": "BATCH"}}


# The second of each pair changes what is listed, and brings no new name.
LATER_EVENTS = {
    "a table that only a test named is written": (
        [*run("r1", "test", 0, 1, [], ["audit"], job_facets=dbt("TEST")), *run("r2", "load", 0, 1)],
        run("r3", "load", 2, 3, [], ["audit"]),
    ),
    "a run's late event lists other tables than its SQL gave": (
        [event("COMPLETE", "r1", "copy", 1, sql=COPY, job_facets=OWNED), *run("r2", "load", 0, 1, ["a"], ["b"])],
        [event("START", "r1", "copy", 0, ["a"], ["b"])],
    ),
    "two names turn out to be one table": (
        run("r1", "load", 0, 1, [], [dataset("files/orders", "s3://lake"), "orders"]),
        run("r2", "load", 2, 3, [], [dataset("files/orders", "s3://lake", link=("db", "orders", "TABLE"))]),
    ),
    "two names turn out to be one job": (
        [*run("r1", "orders", 0, 1), *run("r2", "orders.build.run", 2, 3, [], ["t"], outcome="FAIL", job_facets=OWNED)],
        run("r3", "orders.build.run", 4, 5, job_facets=dbt("MODEL")),
    ),
    "a job turns out to be a statement of another": (
        [*run("r1", "orders", 0, 5), *run("r2", "orders.sql.1", 1, 2)],
        run("r3", "orders.sql.1", 3, 4, parent=("r1", "orders"), job_facets=dbt("SQL")),
    ),
    "a parent calls its job by another name than its child did": (
        [*run("r1", "task", 1, 2, parent=("p1", "dag")), *run("p0", "real_dag", 0, 0)],
        run("p1", "real_dag", 0, 3),
    ),
}


def answers(client):
    pages = {url: Page(client, url).text for url in ("/", "/labels", "/datasets", "/jobs", "/incidents")}
    return pages | {route: get(route, at=at(9)) for route in ("map", "stale", "attention")}


def fresh_answers(client):
    with write_transaction():  # an edit, after which nothing kept is used
        pass
    return answers(client)


@pytest.mark.parametrize(("first", "later"), LATER_EVENTS.values(), ids=LATER_EVENTS)
def test_an_event_can_change_what_is_listed_and_bring_no_new_name(client, first, later):
    totals = []
    for events in (first, later):
        ingest(events)
        kept = answers(client)
        totals.append("Datasets {} Jobs {} ".format(*(len(Page(client, url).names) for url in ("/datasets", "/jobs"))))
        assert totals[-1] in kept["/"]
    assert totals[0] != totals[1]
    assert kept == fresh_answers(client)


def mapped_from(source):
    return {"fields": {"x": {"inputFields": [{"namespace": "db", "name": source, "field": "x"}]}}}


TASK = ("task", "dag.proc")
OTHER_EVENTS = {
    "a table is named by a column mapping alone": (
        run("r1", "load", 0, 1, [], ["orders"]),
        run("r2", "load", 2, 3, [], [dataset("orders", columnLineage=mapped_from("raw"))]),
    ),
    "a task turns out to sum up its statements": (
        [
            *run("q1", "dag.proc.query.1", 1, 2, ["in_a"], ["out_a"], parent=TASK),
            event("START", "q2", "dag.proc.query.2", 3, ["in_b"], ["out_b"], parent=TASK),
            *run(*TASK, 0, 5, ["in_a", "in_b"], ["out_a", "out_b"]),
        ],
        event("COMPLETE", "q2", "dag.proc.query.2", 4, ["in_b"], ["out_b"], parent=TASK),
    ),
    "the newest write turns out to have failed": (
        [one for n in range(8) for one in run(f"r{n}", f"j{n}", n, n + 0.5, [], [f"t{n}"])],
        event("FAIL", "r7", "j7", 8, [], ["t7"]),
    ),
}


@pytest.mark.parametrize(("first", "later"), OTHER_EVENTS.values(), ids=OTHER_EVENTS)
def test_an_event_can_bear_on_a_table_that_is_none_of_its_inputs_and_outputs(client, first, later):
    ingest(first)
    before = answers(client)
    ingest(later)
    assert before != answers(client) == fresh_answers(client)


def test_one_table_can_leave_the_lists_as_one_of_another_namespace_joins_them(client):
    ingest(
        run("r1", "test", 0, 1, [], ["audit"], job_facets=dbt("TEST")),
        event("COMPLETE", "r2", "fill", 1, sql="insert into guessed values (1)"),
    )
    assert Page(client, "/").link("1 dataset") == "/datasets?namespace=etl"
    ingest(event("START", "r2", "fill", 0, [], ["audit"]))
    assert Page(client, "/").link("1 dataset") == "/datasets?namespace=db"
