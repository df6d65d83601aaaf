"""A store in which everything that one team may not see has `covert` in its name, its columns or its text."""

from tests.support.events import dataset, dataset_event, event, ingest, job_event, run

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
        # One run id in two teams.
        _of_another_team(run("own-1", "covert_twin", 102, 103, [PAY], [BONUS])),
        job_event("planned", 301, ["daily", PAY], ["forecast", BONUS], sql="select covert_salary"),
        dataset_event(302, dataset("report", columns=["page"], **described)),
        dataset_event(303, PAY),
    )
