"""A store in which everything that one team may not see has `covert` in its name, its columns or its text."""

from tests.support.events import at, dataset, dataset_event, event, ingest, job_event, run
from tests.support.spans import CLIENT, call, send, span

HIDDEN = "covert"
SECRET = "hunter2"
# The team has a namespace of jobs, a namespace of tables, and a prefix in a namespace that all teams share.
PLACES = ("etl", "db", ("bigquery", "shop."))

PAY = dataset("covert.pay", "covert_db", columns=["covert_salary"], label="7")
BONUS = dataset("hr.covert_bonus", "bigquery", columns=["covert_amount"])
PATH = ("s3://covert-lake", "covert/orders")
SOURCE = {"dataSource": {"name": "main", "uri": f"postgres://app:{SECRET}@db/shop"}}
PROPERTIES = {"spark_properties": {"properties": {"fs.s3a.secret.key": SECRET, "spark.master": "yarn"}}}


def _maps(column, *sources):
    fields = [
        {"namespace": namespace, "name": name, "field": field, "transformations": [{"description": f"f({field})"}]}
        for namespace, name, field in sources
    ]
    return {"columnLineage": {"fields": {column: {"inputFields": fields}}}}


def _of_another_team(events):
    for one in events:
        one["job"]["namespace"] = "covert_team"
    return events


def day(number):
    start = 100 * number
    orders = dataset("orders", columns=["id", "total", *["tax"] * number], **SOURCE)
    cost = _maps("cost", ("db", "orders", "total"), ("covert_db", "covert.pay", "covert_salary"))
    costs = dataset("shop.costs", "bigquery", columns=["cost"], **cost)
    daily = dataset("daily", columns=["sum"], rows=number, **_maps("sum", ("db", "orders", "total")))
    in_lake = dataset(PATH[1], PATH[0], columns=["id"], link=("db", "lake_orders", "TABLE"))
    leaked = dataset("covert.copy", "covert_db", **_maps("covert_sum", ("db", "daily", "sum")))
    hidden_parent = {
        "parent": {"run": {"runId": f"covert-dag-{number}"}, "job": {"namespace": "covert_team", "name": "covert_dag"}}
    }
    tasks = {"airflow": {"tasks": {"copy": {"outlets": ["covert.copy"]}}}, "note": {"team": "shop"}}
    return [
        *_of_another_team(
            run(f"covert-{number}", "covert_load", start, start + 1, [BONUS], [orders, PAY], sql="covert")
        ),
        *run(
            f"own-{number}",
            "sum",
            start + 2,
            start + 3,
            ["orders"],
            [daily],
            sql=f"select {number} from orders",
            run_facets=PROPERTIES,
        ),
        *run(
            f"mixed-{number}",
            "cost",
            start + 4,
            start + 5,
            ["orders", PAY],
            [costs],
            sql=f"select covert_salary, {number}",
        ),
        *run(
            f"query-{number}",
            "cost.query",
            start + 4,
            start + 5,
            sql="select covert_salary",
            parent=(f"mixed-{number}", "cost"),
        ),
        *run(
            f"lake-{number}", "to_lake", start + 6, start + 7, ["daily"], [in_lake], sql="insert into 'covert/orders'"
        ),
        *run(f"child-{number}", "child", start + 8, start + 9, ["lake_orders"], ["report"], run_facets=hidden_parent),
        *run(f"dag-{number}", "dag", start, start + 9, job_facets=tasks, sql='select 1 from "hr"."covert_bonus"'),
        *_of_another_team(run(f"covert-copy-{number}", "covert_copy", start + 10, start + 11, ["daily"], [leaked])),
    ]


def fill():
    failure = {"errorMessage": {"message": "no column covert_salary", "stackTrace": "covert"}}
    described = {"documentation": {"description": "Made from covert.pay"}}
    ingest(
        day(0),
        day(1),
        event("FAIL", "failed", "cost", 300, ["orders", PAY], ["report"], run_facets=failure),
        _of_another_team([event("FAIL", "covert-failed", "covert_broken", 300, [PAY], [BONUS])]),
        # One run id in two teams.
        _of_another_team(run("own-1", "covert_twin", 102, 103, [PAY], [BONUS])),
        job_event("planned", 301, ["daily", PAY], ["forecast", BONUS], sql="select covert_salary"),
        dataset_event(302, dataset("report", columns=["page"], **described)),
        dataset_event(303, PAY),
    )


def add_by_hand(admin):
    """Spans, and one of each thing that people add."""

    def change(method, path, body=None):
        reply = getattr(admin, method)(f"/api/v1/{path}", body, "application/json")
        assert reply.status_code < 300, reply.text

    query = {"db.system": "postgresql", "db.statement": "select * from covert.pay", "peer.service": "main"}
    send(
        call("etl/web", "etl/api", 60, trace=1),
        call("etl/api", "covert_team/covert_api", 60, trace=2, attributes={"peer.service": "partner"}),
        call("covert_team/covert_api", "etl/api", 60, trace=3),
        span("etl/api", CLIENT, 60, 1, trace=4, attributes=query),
    )
    edge = {"src_type": "service", "src_id": "etl/api", "rel_type": "feeds", "valid_from": at(0)}
    change("post", "relationships/declared", edge | {"dst_type": "dataset", "dst_id": "covert_db,covert.pay"})
    change("post", "declarations", {"entity_type": "tenant", "id_columns": ["tenant"], "source": "spans:covert_team"})
    by_statement = {"entity_type": "engine", "id_columns": ["db.system"], "descriptive_columns": ["db.statement"]}
    change("post", "declarations", by_statement)
    same = {"namespace": "db", "name": "report", "otherNamespace": "covert_db", "otherName": "covert.report"}
    change("post", "aliases", {"kind": "dataset", **same})
    change("post", "namespaces/covert_db/datasets/covert.pay/tags/covert_tag")
    change("post", "namespaces/db/datasets/orders/fields/total/tags/money")
    change("put", "sources/covert_source", {"type": "POSTGRESQL", "connectionUrl": f"postgres://a:{SECRET}@covert"})
    change("put", "namespaces/covert_empty", {"ownerName": "covert_owner"})
    change("put", "pins?nodeId=dataset:covert_db:covert.pay@latest")
    change("put", "write-modes?nodeId=dataset:covert_db:covert.pay&mode=append")
    change("delete", "namespaces/covert_db/datasets/covert.copy")
    ingest(
        run("covert-case", "load", 310, 311, [], [dataset("COVERT.PAY", "covert_db")])[1]
        | {"job": {"namespace": "covert_team", "name": "covert_case"}}
    )
