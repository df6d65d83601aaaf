"""Which columns a statement's outputs come from. Each case is asked through the API, with `out` as the output."""

import pytest

from tests.support.answers import get
from tests.support.events import dataset, ingest, run
from tests.support.sql_runs import sql_run, traced

pytestmark = pytest.mark.django_db

SCHEMAS = {
    "a": ["id", "x", "y"],
    "b": ["id", "z"],
    "n": ["id", "who", "who.name", "who.age", "items", "items.sku", "items.qty"],
}
# Each output, or `rows` for all, is followed by its sources. A suffix gives the kind, where that is not IDENTITY.
CASES = [
    ("postgres", "select x as p, x + y q from a", "p a.x; q a.x/tr a.y/tr"),
    ("postgres", "with s as (select * from a), t (k, v) as (select id, x from s) select * from t", "k a.id; v a.x"),
    (
        "postgres",
        "select z from a join b on a.id = b.id where x > 0 order by y",
        "z b.z; rows a.id/jo b.id/jo a.x/fi a.y/so",
    ),
    ("postgres", "select * from a join b using (id)", "id a.id; x a.x; y a.y; z b.z; rows a.id/jo b.id/jo"),
    (
        "postgres",
        "select x, sum(y) s, count(*) c from a group by 1 having max(id) > 1",
        "x a.x; s a.y/ag; c; rows a.x/gr a.id/fi",
    ),
    ("postgres", "select sum(x) over w s from a window w as (partition by id order by y)", "s a.x/ag a.id/wi a.y/wi"),
    ("postgres", "select case when id > 1 then x else 0 end c from a", "c a.x/tr a.id/co"),
    ("postgres", "select sum(x) filter (where y > 0) s from a", "s a.x/ag a.y/co"),
    ("postgres", "select x, (select max(z) from b where b.id = a.id) m from a", "x a.x; m b.z/ag a.id/fi b.id/fi"),
    ("postgres", "select x from a where exists (select * from b where z = y)", "x a.x; rows a.y/fi b.z/fi"),
    ("postgres", "select x from a union all select z from b", "x a.x b.z"),
    ("postgres", "select x from a except select z from b", "x a.x; rows a.x/fi b.z/fi"),
    (
        "postgres",
        "select distinct on (id) x from a order by id, y",
        "x a.x; rows a.id/gr a.id/so a.id/fi a.y/so a.y/fi",
    ),
    (
        "postgres",
        "with recursive r as (select id p, x q from a union all select q, z from r, b) select p from r",
        "p a.id a.x b.z",
    ),
    ("postgres", "insert into out (q, p) select x, y from a", "q a.x; p a.y"),
    ("postgres", "create view out (p, q) as select x, y from a", "p a.x; q a.y"),
    ("postgres", "update out set p = z from b where b.id > 1", "p b.z b.id/fi"),
    (
        "postgres",
        "insert into out (p) select x from a on conflict (p) do update set q = excluded.p + 1",
        "p a.x; q a.x/tr; rows a.x/jo",
    ),
    (
        "postgres",
        "create temp table a2 as select id, x * 2 d from a; "
        "delete from a2 where id < 0; insert into out (p) select d from a2",
        "p a.x/tr; rows a.id/fi",
    ),
    ("postgres", "create table tmp as select x from a; drop table out; alter table tmp rename to out", "x a.x"),
    (
        "snowflake",
        'select X as "p", "p" + 1 as q from A qualify row_number() over (order by y) = 1',
        "p a.x; q a.x/tr; rows a.y/fi",
    ),
    ("snowflake", "select * exclude y replace (x + 1 as x) rename id as k from a", "k a.id; x a.x/tr"),
    ("snowflake", "select f.value:k::int v from a, lateral flatten(input => x) f", "v a.x/tr; rows a.x/jo"),
    (
        "snowflake",
        "merge into out o using b on o.k = b.id when matched then update set v = z "
        "when not matched then insert (k, v) values (id, 0)",
        "k b.id; v b.z; rows b.id/jo",
    ),
    (
        "snowflake",
        "select * from a unpivot (v for k in (x, y))",
        "id a.id; k a.x/co a.y/co; v a.x a.y; rows a.x/fi a.y/fi",
    ),
    (
        "snowflake",
        "select * from a match_recognize (partition by id measures last(up.x) as top pattern (up+) define up as y > 0)",
        "id a.id; top a.x/ag; rows a.id/fi a.y/fi",
    ),
    ("bigquery", "begin create temp table t as select x from a; insert into out (p) select x from t; end", "p a.x"),
    ("postgres", "select a.id from a join b on x = z order by id", "id a.id; rows a.x/jo b.z/jo a.id/so"),
    ("snowflake", "create table out clone b", "id b.id; z b.z"),
    (
        "bigquery",
        "select who.name, i.sku from n, unnest(items) i",
        "name n.who.name; sku n.items.sku/tr; rows n.items/jo",
    ),
    ("bigquery", "select qty from n t, t.items", "qty n.items.qty/tr; rows n.items/jo"),
    ("bigquery", "select who.* from n", "name n.who.name; age n.who.age"),
    ("bigquery", "select s.p from (select struct(x as p, y as q) s from a)", "p a.x"),
    (
        "bigquery",
        "select * from a pivot (sum(x) for y in ('u', 'v'))",
        "id a.id; u a.x/ag a.y/co; v a.x/ag a.y/co; rows a.id/gr",
    ),
    (
        "bigquery",
        "declare m int64 default (select max(z) from b); create table out as select x from a where y > m",
        "x a.x; rows a.y/fi b.z/fi",
    ),
    ("bigquery", "select z from `b$20260301` -- b", "z b.z"),
    ("redshift", "create temp table out as select z from b", "z b.z"),
    ("redshift", "select x + 1 as p, p * y as q into out from a", "p a.x/tr; q a.x/tr a.y/tr"),
    ("spark", "select e from a lateral view explode(x) t as e", "e a.x/tr; rows a.x/jo"),
    ("spark", "select * from b left anti join a on a.id = b.id", "id b.id; z b.z; rows a.id/jo b.id/jo"),
    ("spark", "merge into out using b on out.id = b.id when not matched then insert *", "id b.id; z b.z; rows b.id/jo"),
    ("spark", "from a insert into out (p) select x insert into other select y", "p a.x"),
    (
        "trino",
        "select e, transform(y, v -> v + id) t from a cross join unnest(x) as u (e)",
        "e a.x/tr; t a.y/tr a.id/tr; rows a.x/jo",
    ),
    ("duckdb", "select max(columns('x|y')) from a", "x a.x/ag; y a.y/ag"),
    ("duckdb", "select id, x from a union all by name select z as x, id from b", "id a.id b.id; x a.x b.z"),
    ("duckdb", "select id, sum(x) s from a group by all", "id a.id; s a.x/ag; rows a.id/gr"),
    ("tsql", "select x into #t from [a]; update o set p = t.x from out o join #t t on 1 = 1", "p a.x"),
]


@pytest.mark.parametrize(("dialect", "sql", "expected"), CASES, ids=[f"{case[0]}: {case[1][:60]}" for case in CASES])
def test_sources_and_their_kinds(dialect, sql, expected):
    inputs = [
        dataset(name, columns=columns)
        for name, columns in SCHEMAS.items()
        if f" {name} " in f"{sql.lower()} ".translate(str.maketrans("[],;)", "     "))
    ]
    ingest(sql_run("r", 0, sql, inputs, ["out"], dialect))
    wanted = {name: set(sources) for name, *sources in map(str.split, expected.split("; "))}
    assert traced("out") == {"rows": set()} | wanted


def test_two_spellings_of_a_column_are_told_apart_by_the_dialects_rule():
    both = dataset("a", columns=["ID", "id"])
    ingest(sql_run("r", 0, 'select id as p, "id" as q from a', [both], ["out"], "snowflake"))
    assert traced("out") == {"p": {"a.ID"}, "q": {"a.id"}, "rows": set()}


def test_a_hash_or_a_count_masks():
    sql = "select md5(lower(x)) h, count(y) c, lower(x) l from a group by x"
    ingest(sql_run("r", 0, sql, [dataset("a", columns=["x", "y"])], ["out"]))
    graph = get("column-lineage", nodeId="dataset:db:out", direction="upstream")["graph"]
    assert {node["data"]["field"] for node in graph if any(edge["masking"] for edge in node["inEdges"])} == {"h", "c"}


@pytest.mark.parametrize(
    ("sql", "why"),
    [
        ("insert into out selec x frm a )", "could not be parsed"),
        ("call refresh_out()", "command whose work cannot be seen"),
        (f"select x from a where y in ({'1, ' * 70_000}1)", "longer than 200,000 characters"),
    ],
    ids=["broken", "procedure", "long"],
)
def test_sql_that_cannot_be_read_may_put_any_column_anywhere(sql, why):
    ingest(sql_run("r", 0, sql, [dataset("a", columns=["x", "y"])], [dataset("out", columns=["p", "q"])], "spark"))
    graph = get("column-lineage", nodeId="dataset:db:out", direction="upstream")["graph"]
    edges = [edge for node in graph for edge in node["outEdges"]]
    assert [(edge["certain"], why in edge["why"]) for edge in edges] == [(False, True)] * 4
    (reached,) = get("impact", nodeId="datasetField:db:a:x")["affected"]
    assert (reached["certain"], reached["fields"], why in reached["why"]) == (False, ["p", "q"], True)


def test_a_statement_that_outlasts_its_time_costs_no_other_its_answer(tune):
    tune(sql_seconds=0.2)
    slow = f"select {'struct(' * 40}x{')' * 40} from a"  # each level doubles the parser's time
    ingest(sql_run("r", 0, slow, [dataset("a", columns=["x"])], ["slow"], "spark"))
    assert "too complex" in get("impact", nodeId="datasetField:db:a:x")["affected"][0]["why"]
    tune(sql_seconds=10)
    ingest(sql_run("s", 2, "select x as quick from a", ["a"], ["out"]))
    assert traced("out")["quick"] == {"a.x"}


def test_a_run_with_no_sql_and_no_mapping_is_said_to_end_the_trace():
    ingest(sql_run("r", 0, "select x from a", ["a"], ["b"]), run("s", "script", 2, 3, ["b"], ["c"]))
    for node_id in ("datasetField:db:a:x", "datasetField:db:a:x@latest"):
        (end,) = get("column-lineage", nodeId=node_id, direction="downstream")["deadEnds"]
        assert (end["datasetId"], end["jobId"]) == ("dataset:db:b", "job:etl:script")
        found = {one["name"]: one["certain"] for one in get("impact", nodeId=node_id)["affected"]}
        assert found == {"b": True, "c": False}
