"""Whether a write adds or replaces, from its facets and its SQL."""

import pytest

from tests.support.answers import Graph, dataset_of, get, reads_of, version_id
from tests.support.events import dataset, event, ingest, run
from tests.support.write_modes import ADDS, NO_VERSION, REPLACES, UNKNOWN, mode_of

pytestmark = pytest.mark.django_db

STATEMENTS = {
    ADDS: [
        "INSERT INTO shop.t SELECT * FROM a",
        "insert into t (a, b) values (1, 'x; truncate t')",
        '/* truncate t; */ -- delete from t;\n insert into "Shop"."T" select 1',
        "INSERT INTO `my-project.shop.t` SELECT 1",
        "insert into my-project.shop.t select 1",
        "insert into [shop].[t] select 1",
        "with new as (select 1), old as (select 2) insert into t select * from new",
        "insert /*+ append */ into t select 1",
        "merge into t using a on a.id = t.id when matched then update set x = 1",
        "update shop.t set x = 1",
        "delete from t where day = '2026-03-01'; insert into t select * from a",
        "delete from t using a",
        "truncate table t partition (day = 1)",
        "create table if not exists t (x int); insert into t select * from a",
        "truncate other.t; insert into shop.t select 1",
        "copy t from 's3://bucket/file'",
        "copy into shop.t from @stage/path",
        "alter table t add column x int",
        "insert into t select 1; analyze t",
        "insert into t values " + "(1), " * 50_000 + "(1)",
    ],
    REPLACES: [
        "insert overwrite table shop.t select * from a",
        "INSERT OVERWRITE INTO t SELECT 1",
        "create or replace table t as select * from a",
        "create table t as (select 1)",
        "truncate a, t; insert into t select 1;",
        "begin; delete from t; insert into t select 1; commit;",
        "BEGIN DELETE FROM t WHERE TRUE; INSERT t SELECT 1; END",
        "drop table if exists t; create table if not exists t (x int); insert into t select 1",
        "select * into shop.t from a",
        "refresh materialized view t",
        "create table t_new as select 1; drop table t; alter table shop.t_new rename to t",
        "rename table t to t_old, t_new to t",
        "from a insert into b select x insert overwrite table t select y",
        "insert overwrite table t partition (day = '2026-03-01') select 1",
        "load data inpath '/x' overwrite into table t",
    ],
    UNKNOWN: [
        "insert overwrite table t partition (day) select 1, 2",
        "insert overwrite table t partition (day = '1', hour) select 1, 2",
        "select * from a",
        "call load_everything()",
        "call load_everything(); analyze t",
        "truncate another_table",
        "analyze another_table",
        "insert into t select 'left open; truncate t; insert",
        "{{ not sql }} \\",
        "truncate t; " + "select 1; " * 30_000,
    ],
    NO_VERSION: [
        "OPTIMIZE shop.t ZORDER BY (x)",
        "vacuum full t",
        "analyze table t compute statistics",
        "alter table t execute optimize(file_size_threshold => '10MB')",
        "call lake.system.rewrite_data_files('shop.t')",
    ],
}


@pytest.mark.parametrize(
    ("sql", "mode"), [pytest.param(sql, mode, id=sql[:60]) for mode, some in STATEMENTS.items() for sql in some]
)
def test_the_sql_says_what_a_write_does(sql, mode):
    assert mode_of(event("START", "r", "j", 1, sql=sql), event("COMPLETE", "r", "j", 2, [], ["shop.t"])) == mode


@pytest.mark.parametrize(
    ("facets", "sql", "mode"),
    [
        ({"writeMode": {"mode": "append"}}, None, ADDS),
        ({"writeMode": {"mode": "overwrite"}}, "insert into t select 1", REPLACES),
        ({"writeMode": {"mode": "overwrite_partitions"}}, None, UNKNOWN),
        ({"writeMode": {"mode": "overwrite_partitions"}, "partitions": ["1"]}, None, REPLACES),
        ({"writeMode": {"mode": "none"}}, None, NO_VERSION),
        ({"writeMode": {"mode": "none"}, "label": "7"}, None, ADDS),
        ({"lifecycle": "OVERWRITE"}, "insert into t select 1", REPLACES),
        ({"lifecycle": "OVERWRITE"}, "insert overwrite t partition (day) select 1", UNKNOWN),
        ({"lifecycle": "OVERWRITE", "subset": {"outputCondition": {"type": "compare"}}}, None, UNKNOWN),
        ({"lifecycle": "ALTER"}, None, ADDS),
    ],
)
def test_facets_and_sql_together(facets, sql, mode):
    assert mode_of(event("COMPLETE", "r", "j", 2, [], [dataset("t", **facets)], sql=sql)) == mode


def test_a_mode_that_does_not_exist_gets_a_warning():
    report = ingest(event("COMPLETE", "r", "j", 2, [], [dataset("t", writeMode={"mode": "upsert"})]))
    assert "writeMode" in str(report.warnings)
    assert "upsert" in str(report.warnings)


def test_an_overwrite_of_one_partition_is_not_the_source_of_another():
    for minute, day in enumerate(("14", "03")):
        ingest(run(day, "load", minute, minute, [], ["t"], sql=f"insert overwrite t partition (dt='{day}') select 1"))
    ingest(run("report", "report", 5, 6, [dataset("t", partitions=["14"])]))
    assert set(reads_of("report")) == {"t@14"}


def test_a_view_that_sql_creates_passes_data_on():
    ingest(run("old", "load", 0, 1, [], ["a"]), run("v", "view", 2, 3, ["a"], ["v"], sql="create view v as from a"))
    ingest(run("new", "load", 4, 5, [], ["a"]), run("report", "report", 6, 7, ["v"], ["out"]))
    assert "a@new" in Graph(version_id("out"), "upstream").nodes


def test_a_rename_in_sql_is_built_from_the_old_name():
    ingest(run("build", "build", 0, 1, ["raw"], ["shop.new"]))
    ingest(run("swap", "swap", 2, 3, [], ["shop.t"], sql="alter table new rename to t"))
    assert "raw@initial" in Graph(version_id("shop.t"), "upstream").nodes


def test_a_drop_in_sql_drops_the_dataset():
    ingest(run("build", "build", 0, 1, [], ["t"]), run("drop", "drop", 2, 3, [], ["t"], sql="drop table t"))
    assert dataset_of("t")["lastLifecycleState"] == "DROP"


@pytest.mark.parametrize(
    ("sql", "reached"),
    [
        ("insert into x select * from a; insert into y select * from b", {"x"}),
        ("create temp table m as select * from a; insert into y select * from m; insert into x select 1", {"y"}),
        ("insert into x select * from b; insert into y select * from b", {"x", "y"}),  # b may be a view of a
        ("insert into x select * from a; insert into y select * from b; call more()", {"x", "y"}),
        ("insert into x select * from a; insert into y select " + "struct(" * 3000 + ")" * 3000 + "from b", {"x"}),
    ],
    ids=range(5),
)
def test_a_script_says_which_inputs_feed_which_outputs(sql, reached):
    ingest(run("load", "load", 0, 1, [], ["a"]), run("r", "script", 2, 3, ["a", "b"], ["x", "y"], sql=sql))
    assert {found["name"] for found in get("impact", nodeId="run:load")["affected"]} - {"a"} == reached
