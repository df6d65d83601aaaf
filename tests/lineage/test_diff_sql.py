"""Which differences in SQL count."""

import pytest

from graphapp.lineage.diff.sql import line_diff, same_sql, without_housekeeping
from graphapp.store.runs.logical_dates import RunDates
from tests.support.core import parse_time

WAS = RunDates(*map(parse_time, ("2026-03-31", "2026-04-01", "2026-04-01T02:00:00")))
NOW = RunDates(*map(parse_time, ("2026-04-01", "2026-04-02", "2026-04-02T02:03:00")))


@pytest.mark.parametrize(
    ("before", "after", "same"),
    [
        ("select a,b from t group by a", "SELECT a, b\n  FROM t -- why\n GROUP\n  BY a;", True),
        ('/* {"invocation": 1} */ select 1', '/* {"invocation": 2} */\nselect 1', True),
        ("select /*+ broadcast(a) */ 1", "select 1", True),
        ("execute  load ( 1 )", "execute load(1)", True),
        ("/* at 2026-03-31 */ select 1", "/* at 2020-01-01 */ select 1", True),
        ("where d = ?", "where d = 20260401", False),
        ("select 'a -- b'", "select 'a -- c'", False),
        ("select 'a b'", "select 'a  b'", False),
        ("select 'a'", "select 'A'", False),
        ("select 'a'", "select a", False),
        ('select "a"', 'select "A"', False),
        ("select `a -- b`", "select `a -- c`", False),
        ("select 1 where a > 1", "select 1 where a >= 1", False),
        ("select 'never closed,  a", "select 'never closed, a", True),
        ("select 'never closed, a", "select 'never closed, b", False),
        ('create table "t__dbt_tmp020001123456"', 'create table "t__dbt_tmp020302654321"', True),
        ("create table t__dbt_tmp_4f0a_11", "create table t__dbt_tmp_9c2e_07", True),
        ("where d = '2026-03-31'", "where d = '2026-04-01'", True),
        ("where d < '2026-04-01T00:00:00+00:00'", "where d < '2026-04-02T00:00:00+00:00'", True),
        ("set loaded = '2026-04-01 02:00:01.5'", "set loaded = '2026-04-02 02:03:09.25'", True),
        ("from events_20260331", "from events_20260401", True),
        ("from 's3://b/year=2026/month=03/day=31/'", "from 's3://b/year=2026/month=04/day=01/'", True),
        ("where d > '2026-03-24'", "where d > '2026-03-25'", True),
        ("where d > '2025-12-31'", "where d > '2026-01-01'", True),
        ("where d >= '2026-03-01'", "where d >= '2026-04-01'", True),
        ("where month = '2026-03'", "where month = '2026-04'", True),
        ("where d = '2026-03-31' and x", "where d = '2026-04-01' and y", False),
    ],
)
def test_what_counts_as_a_change(before, after, same):
    assert same_sql([before], [after], WAS, NOW) is same


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("2024-01-01", "2025-01-01"),
        ("2024-01-01", "2024-01-02"),
        ("2026-03-24", "2026-03-18"),
        ("2026-03-31", "2026-01-01"),
        ("2026-03-20 00:00", "2026-03-20 12:00"),
        ("2026-02-30", "2026-02-31"),
    ],
)
def test_a_date_that_does_not_follow_the_run_is_a_change(before, after):
    assert not same_sql([f"where d > '{before}'"], [f"where d > '{after}'"], WAS, NOW)


def test_an_hourly_window_follows_its_run():
    was, now = (RunDates(None, None, parse_time(f"2026-04-08T{hour}:00:04")) for hour in (10, 11))
    assert same_sql(["t > '2026-04-01 10:00:00'"], ["t > '2026-04-01 11:00:00'"], was, now)


def test_a_backslash_can_escape_a_quote():
    assert same_sql([r"select 'it\'s' -- a"], [r"select 'it\'s' -- b"], WAS, NOW)


def test_the_line_diff_marks_only_what_counts():
    before = "select a\nwhere d = '2026-03-31'\nand d > '2024-01-01'"
    after = "select  a\nwhere d = '2026-04-01'\nand d > '2025-01-01'\nlimit 1"
    lines = line_diff(before, after, WAS, NOW, spacing_counts=False)
    assert [line.op for line in lines] == ["same", "same", "removed", "added", "added"]


def test_housekeeping_is_left_out():
    work = "create table t__dbt_tmp as select 1"
    around = ["BEGIN", "/* dbt */ alter table t rename to t__dbt_backup", "select 1 from duckdb_indexes()", "commit;"]
    assert without_housekeeping([work, *around]) == [work]
