"""Seeded changes to a live dbt project: the check's verdicts against what really fails or differs when they run."""

import json
import os
import random
import re
import shutil
import subprocess
import uuid

import pytest

from tests.producers.truth import now

NAMESPACE = "duckdb://wh.duckdb"
CHANGES = 30
SOURCES = {
    "orders": "i as id, i % 7 as customer_id, i % 5 as item_id, 1 + i % 4 as quantity, i // 10 as day, "
    "'c' || i % 3 as channel",
    "customers": "i as id, 'User' || i || '@example.com' as email, 'r' || i % 3 as region, 20 + i as age",
    "items": "i as id, 3 + i * 2 as price, 'k' || i % 2 as kind",
}
# Each has its materialization, its select list, and the rest of its query, in which `{name}` is a ref or a source.
MODELS = {
    "stg_orders": ("view", ["id as order_id", "customer_id", "item_id", "quantity", "day", "channel"], "from {orders}"),
    "stg_customers": ("view", ["id as customer_id", "lower(email) as email", "region", "age"], "from {customers}"),
    "stg_items": ("view", ["id as item_id", "price", "kind"], "from {items}"),
    "priced": (
        "ephemeral",
        ["order_id", "customer_id", "day", "channel", "kind", "quantity * price as amount"],
        "from {stg_orders} join {stg_items} using (item_id)",
    ),
    "sales": ("incremental", ["order_id", "customer_id", "day", "channel", "kind", "amount"], "from {priced}"),
    "people": ("table", ["*"], "from {stg_customers}"),
    "spend": (
        "table",
        ["p.customer_id", "region", "sum(amount) as total", "count(*) as orders", "max(day) as last_day"],
        "from {sales} s join {people} p on p.customer_id = s.customer_id group by all",
    ),
    "daily": (
        "table",
        ["day", "sum(amount) as revenue", "sum(case when channel = 'c1' then amount end) as web"],
        "from {sales} group by all",
    ),
    "best": (
        "view",
        ["customer_id", "total", "rank() over (partition by region order by total) as place"],
        "from {spend}",
    ),
}
# Jobs of other tools, which the project knows nothing of.
OUTSIDE = {
    "mailing": "select upper(email) as address, place from wh.mart.people "
    "join wh.mart.best using (customer_id) where age > 21",
    "ledger": "select day, revenue - web as rest from wh.mart.daily",
}
# Runs in dbt's environment. For each statement it prints its columns' sorted values, or null if it fails.
QUERY = """
import duckdb, json, sys
with duckdb.connect("wh.duckdb") as database:
    def columns(statement):
        try:
            rows = database.execute(statement).fetchall()
        except duckdb.Error:
            return None
        return {one[0]: sorted(repr(row[at]) for row in rows) for at, one in enumerate(database.description or ())}
    print(json.dumps([columns(statement) for statement in sys.argv[1:]]))
"""


class Project:
    def __init__(self, live, folder):
        self.live, self.folder, self.bin = live, folder, live.home / "dbt" / "bin"

    def copy(self, name):
        return Project(self.live, shutil.copytree(self.folder, self.live.folder / name))

    def write(self, models):
        (self.folder / "models").mkdir(parents=True, exist_ok=True)
        targets = {
            name: {"type": "duckdb", "path": f"{file}.duckdb", "schema": schema}
            for name, file, schema in (("prod", "wh", "mart"), ("ci", "ci", "pr_1"))
        }
        settings = {
            "dbt_project.yml": {"name": "shop", "profile": "shop", "flags": {"send_anonymous_usage_stats": False}},
            "profiles.yml": {"shop": {"target": "prod", "outputs": targets}},
            "models/sources.yml": {
                "version": 2,
                "sources": [{"name": "raw", "tables": [{"name": name} for name in SOURCES]}],
            },
        }
        for path, setting in settings.items():
            (self.folder / path).write_text(json.dumps(setting))
        names = {name: f"{{{{ source('raw', '{name}') }}}}" for name in SOURCES} | {
            name: f"{{{{ ref('{name}') }}}}" for name in models
        }
        for name, (kind, columns, rest) in models.items():
            query = f"select {', '.join(columns)} {rest.format(**names)}"
            if kind == "incremental":
                new_rows = f"{'and' if 'where' in rest else 'where'} day > (select max(day) from {{{{ this }}}})"
                query += f" {{% if is_incremental() %}} {new_rows} {{% endif %}}"
            (self.folder / "models" / f"{name}.sql").write_text(f"{{{{ config(materialized='{kind}') }}}}\n{query}\n")

    def dbt(self, program, *arguments):
        env = {"PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}", "OPENLINEAGE_URL": self.live.server.url}
        return subprocess.run(
            [self.bin / program, *arguments], cwd=self.folder, env=env, capture_output=True, text=True
        )

    def sql(self, *statements):
        command = [self.bin / "python", "-c", QUERY, *statements]
        return json.loads(subprocess.run(command, cwd=self.folder, check=True, capture_output=True).stdout)

    def load(self, table, rows):
        statement = f"create or replace table wh.raw.{table} as select {SOURCES[table]} from range({rows}) t(i)"
        self.sql("create schema if not exists raw", statement)
        return statement

    def report(self, job, statement, inputs, output):
        named = [{"namespace": NAMESPACE, "name": name} for name in (*inputs, output)]
        job = {"namespace": "other", "name": job, "facets": {"sql": {"query": statement, "dialect": "duckdb"}}}
        event = {"eventType": "COMPLETE", "eventTime": now(), "run": {"runId": str(uuid.uuid4())}, "job": job}
        self.live.server.post_events([event | {"inputs": named[:-1], "outputs": named[-1:]}])

    def next_run(self):
        """What fails, what is skipped, and the values of the rest."""
        self.dbt("dbt", "run")
        results = json.loads((self.folder / "target" / "run_results.json").read_text())["results"]
        states = {result["unique_id"].rpartition(".")[2]: result["status"] for result in results}
        queries = {
            name: f"select * from wh.mart.{name}"
            for name, state in states.items()
            if state == "success" and name != "priced"
        }
        for name, query in OUTSIDE.items():
            states[name] = "success" if set(re.findall(r"mart\.(\w+)", query)) <= queries.keys() else "skipped"
        queries |= {name: query for name, query in OUTSIDE.items() if states[name] == "success"}
        values = dict(zip(queries, self.sql(*queries.values()), strict=True))
        failed = {name for name, state in states.items() if state == "error" or values.get(name, {}) is None}
        return failed, {name for name, state in states.items() if state == "skipped"}, values


def changed_models(dice, kind):
    name = dice.choice([name for name in MODELS if name != "people"])
    materialized, columns, rest = MODELS[name]
    columns, models = list(columns), dict(MODELS)
    at = dice.randrange(len(columns))
    expression, _, alias = columns[at].rpartition(" as ")
    expression, alias = expression or alias, alias.rpartition(".")[2]
    is_text = alias in ("channel", "email", "region", "kind")
    if kind == "remove":
        del columns[at]
    elif kind in ("rename", "rename and mend"):
        columns[at] = f"{expression} as {alias}_2"
        for other, (how, its_columns, its_rest) in MODELS.items() if kind == "rename and mend" else ():
            mended = its_rest.replace(f"{{{name}}}", f"(select * rename ({alias}_2 as {alias}) from {{{name}}})")
            models[other] = how, its_columns, mended
    elif kind == "retype":
        columns[at] = f"{f'length({expression})' if is_text else f'cast({expression} as varchar)'} as {alias}"
    elif kind == "logic":
        columns[at] = f"{f'reverse({expression})' if is_text else f'({expression}) + 1'} as {alias}"
    elif kind == "filter":
        column = re.findall(r"\w+", expression)[-1] if "(" not in expression else None
        rest = re.sub("( group by all)?$", rf" where hash({column or 1}) % 3 > 0\g<0>", rest, count=1)
    elif kind == "add":
        columns.append(f"1 as {dice.choice(['extra', 'age', 'amount', 'price'])}")
    else:
        columns = [f"\n  {column.replace(' as ', ' AS ')} /* tidy */" for column in columns]
    return f"{kind} {name}.{alias}", models | {name: (materialized, columns, rest)}


@pytest.mark.parametrize(
    ("flags", "seed"), [([], 1), (["--consume-structured-logs"], 2)], ids=["artifacts", "structured"]
)
def test_no_break_and_no_change_of_value_is_missed(live, flags, seed):
    production, dice = Project(live, live.folder / "production"), random.Random(seed)
    production.write(MODELS)
    for rows in (30, 60):  # the second run of `sales` is incremental
        for table in SOURCES:
            types = {
                name.rpartition(" ")[2]: "varchar" if "'" in name else "bigint" for name in SOURCES[table].split(", ")
            }
            cast = ", ".join(f"{name} {kind}" for name, kind in types.items())
            production.load(table, rows if table == "orders" else 7)
            production.report(f"load_{table}", f"create or replace table raw.{table} ({cast})", [], f"wh.raw.{table}")
        assert production.dbt("dbt-ol", *flags, "run").returncode == 0
    for name, query in OUTSIDE.items():
        production.report(name, query, re.findall(r"wh\.mart\.\w+", query), f"wh.out.{name}")
    production.load("orders", 120)
    _, _, unchanged = production.copy("unchanged").next_run()

    kinds = ["remove", "rename", "rename and mend", "retype", "logic", "filter", "remove", "logic", "add", "format"]
    missed, false_alarms, tally = [], [], dict.fromkeys(("breaks", "differ", "said to change"), 0)
    for number in range(CHANGES):
        about, models = changed_models(dice, kinds[number % len(kinds)])
        branch = production.copy(f"branch-{number}")
        branch.write(models)
        assert branch.dbt("dbt", "compile", "--target", "ci").returncode == 0
        checked = live.server.cli(
            "check", branch.folder / "target" / "manifest.json", "--url", live.server.url, "--format", "json"
        )
        reply = json.loads(checked.stdout)
        failed, skipped, values = branch.next_run()
        breaks = {found["name"] for found in reply["breaks"]}
        assert checked.returncode == bool(breaks)
        missed += [f"{about}: {name} fails" for name in failed - breaks]
        false_alarms += [f"{about}: {name} runs" for name in breaks - failed - skipped]
        said = {
            found["name"]: found["columns"]
            for verdict in ("changes", "unknown", "blocked", "breaks")
            for found in reply[verdict]
        }
        for model in reply["models"]:
            own = [column["name"] for column in model["columns"] if column["change"] != "same"]
            said[model["name"]] = (
                None
                if model["rowsChanged"] or said.get(model["name"], []) is None
                else own + said.get(model["name"], [])
            )
        kept = [(name, column) for name, found in values.items() for column in found or () if column in unchanged[name]]
        differ = {(name, column) for name, column in kept if values[name][column] != unchanged[name][column]}
        predicted = {(name, column) for name, column in kept if name in said and column in (said[name] or [column])}
        missed += [f"{about}: {name}.{column} differs" for name, column in differ - predicted]
        false_alarms += [f"{about}: {found}" for found in said if about.startswith("format")]
        for key, count in zip(tally, (failed, differ, predicted), strict=True):
            tally[key] += len(count)
        print(about, "fails:", sorted(failed), "said:", sorted(breaks))
        shutil.rmtree(branch.folder)
    print(tally, "missed:", missed, "false alarms:", false_alarms)
    assert tally["breaks"] >= 8
    assert (missed, false_alarms) == ([], [])
