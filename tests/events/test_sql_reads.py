"""The tables that SQL reads."""

import gzip
import json

import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlglot import exp

from graphapp.events.merging import merge_meanings
from graphapp.events.sql.script import script_of
from tests.support.core import parse_event
from tests.support.events import FIXTURES, dataset, event


@pytest.mark.parametrize(
    ("sql", "tables"),
    [
        ("select * from a, s.b x join `p-1.s.c` on x.i = array[1, i], d where i in (1, 2)", "a d p-1.s.c s.b"),
        (
            "select * from my-project.s.a, unnest(x) left join lateral (select 1 from b) using (i, j)",
            "b my-project.s.a",
        ),
        ("select extract(day from d), trim(both 'x' from t), a is distinct from b from only c order by d, e", "c"),
        ("with a as (select * from a), b (x) as (select * from a, c) select * from b, s.b", "a c s.b"),
        (
            "select * from (with w as (select 1 from a), v as (select 1) select * from w, v) x, (b join c on true)",
            "a b c",
        ),
        ("select (select max(x) from a) from b where exists (select 1 from (select 1 from c))", "(a) b (c)"),
        ("select * from a join b on x in (select 1 from c) union all (select * from d)", "a b (c) d"),
        ("merge into t using (select * from a) s on true when matched then update set x = 1, y = 2", "a"),
        ("merge into t using a on true when not matched then insert (x, y) values (1, 2)", "a"),
        ("delete from t using a, b where true", "a b t"),
        ("update t set x = (select 1 from a), y = 2 from b", "(a) b"),
        ("create table t using iceberg as select * from a lateral view explode(m) e as k, v", "a"),
        ("create view v as (select * from a)", "a"),
        ("create table t clone s.a", "s.a"),
        ("insert into table t table a", "a"),
        ("select * from 'file.csv', read_csv('x'), (values (1), (2)) v", ""),
        ("select * from a with (nolock), b", "a b"),
    ],
)
def test_the_tables_of_a_statement(sql, tables):
    """Those that only an expression reads are in brackets."""
    reads = script_of(sql, None).all_reads
    assert " ".join(f"({read.table})" if read.in_expression else read.table for read in reads) == tables


def recorded_queries():
    for path in (FIXTURES / "producers").glob("*.jsonl.gz"):
        for line in gzip.decompress(path.read_bytes()).splitlines()[1:]:
            if facet := json.loads(line)["job"].get("facets", {}).get("sql"):
                yield facet["query"], facet.get("dialect")


def test_the_tables_of_real_queries_are_those_that_sqlglots_parser_finds():
    compared = 0
    for query, dialect in set(recorded_queries()):
        script = script_of(query, dialect)
        if dialect in ("duckdb", "spark") and len(script.reads) == 1 and "select" in query.lower():
            tree = sqlglot.parse_one(query, dialect)
            names = {".".join(part.name for part in table.parts) for table in tree.find_all(exp.Table) if table.name}
            others = {cte.alias for cte in tree.find_all(exp.CTE)} | {script.statements[0].table}
            assert {read.table for read in script.all_reads} - others == names - others, query
            compared += 1
    assert compared > 50


WORDS = (
    "insert into overwrite table select from with as join using merge delete update set drop alter rename to "
    "create view temp partition truncate call begin show a s.b t . , ; ( ) [ ] = ' \" ` $$ -- /* - 1 '1' \\ \n"
)


@settings(max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(WORDS.split(" "))),
    st.sampled_from(["DBT", "SPARK", "TRINO"]),
    st.sampled_from([None, "x", "bigquery", "snowflake", "tsql"]),
)
def test_no_text_costs_an_event_its_datasets(words, integration, dialect):
    facets = {
        "jobType": {"integration": integration, "jobType": "MODEL"},
        "sql": {"query": " ".join(words), "dialect": dialect},
    }
    sent = event(
        "COMPLETE", "r", "20260301_000000_00001_abcde", 1, ["a", "t"], [dataset("s.b"), "t"], job_facets=facets
    )
    merged = merge_meanings([parse_event(json.dumps(sent).encode())])
    assert {"a", "t"} <= {name.name for name in merged.inputs}
    assert {"s.b", "t"} == {name.name for name in merged.outputs}
