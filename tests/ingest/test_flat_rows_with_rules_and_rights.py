"""Flat rows beside admins' rules about names, and for a limited reader."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lineage_viewer.rows import to_rows
from tests.support.access import token_client
from tests.support.alias_scenes import assert_same_whenever_rules_come, assert_whole_datasets
from tests.support.aliases import declare
from tests.support.answers import get
from tests.support.events import dataset, ingest
from tests.support.flat import commit
from tests.support.histories import histories
from tests.support.invariant import every_fact, seeded

pytestmark = pytest.mark.django_db


@settings(seeded, max_examples=25)
@given(histories(rows=True), st.builds(Random, st.integers()))
@pytest.mark.fuzz
def test_superseded_rows_leave_nothing_behind_whatever_the_rules(tune, events, random):
    assert_same_whenever_rules_come(every_fact, events, random, tune, assert_whole_datasets)


def test_paths_that_a_pattern_folds_keep_a_row_each(tune):
    tune(alias_seconds_in_request=600)
    declare("pattern", "lake", "t/dt=*")
    commits = [commit("c1", "j", ["t/dt=1", "t/dt=2"], ["x"]), commit("c2", "j", [], ["t/dt=3", "t/dt=4"])]
    ingest(commits)
    assert get("lineage/rows")["rows"] == to_rows(commits)
    assert get("lineage/rows", offset=2)["rows"] == to_rows(commits)[2:]


def test_a_limited_reader_gets_only_the_rows_that_it_may_see(settings):
    secret = dataset("pay", "hr")
    ingest(commit("c0", "j", [], [secret]), commit("c1", "j", ["a", secret], ["x"]), commit("c2", "j", [], ["y"]))
    ingest(commit("c3", "j", [], ["z"], namespace="hr"))
    settings.LINEAGE_AUTH = "required"
    reader = token_client("read", "lake")
    pages = [reader.get("/api/v1/lineage/rows", {"limit": 1, "offset": offset}).json()["rows"] for offset in range(3)]
    assert [[(row["input_table"], row["output_table"]) for row in page] for page in pages] == [
        *([("a", "x")], [(None, "y")], [])
    ]
