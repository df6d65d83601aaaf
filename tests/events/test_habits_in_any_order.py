"""A producer's habits give the same facts, whatever the order and batching of a run's events."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.events import dataset, event, ingest
from tests.support.invariant import every_fact, scratch_store, seeded

QUERIES = [
    None,
    "insert overwrite s.t partition (day = 1) select (select 1 from s.a), (select 1 from s.b)",
    "create table s.a as select * from s.b; insert into s.t select * from s.a",
    "alter table s.b rename to t",
    "create view s.t as select * from s.c",
    "optimize s.t",
]
tables = st.builds(
    dataset,
    st.sampled_from(["s.a", "s.b", "s.t"]),
    label=st.sampled_from([None, "1", "2"]),
    columns=st.sampled_from([None, ["x"]]),
    dbt_model=st.sampled_from([None, {"materialized": "ephemeral"}, {"materialized": "test"}, {"_deleted": True}]),
    icebergScanReport=st.sampled_from([None, {"snapshotId": 2}]),
)


@st.composite
def long_runs(draw):
    """More events than a run may have before its fold starts to forget some."""
    integration, job_type = draw(st.sampled_from([("SPARK", "SQL_JOB"), ("DBT", "MODEL"), ("TRINO", "QUERY")]))
    processing = draw(st.sampled_from(["BATCH", "STREAMING"]))
    facets = {"jobType": {"integration": integration, "jobType": job_type, "processingType": processing}}
    one = st.builds(
        event,
        st.sampled_from(["START", "RUNNING", "COMPLETE"]),
        st.just("r"),
        st.just("j"),
        st.integers(0, 20),
        st.lists(tables, max_size=2),
        st.lists(tables, max_size=2),
        sql=st.sampled_from(QUERIES),
        job_facets=st.sampled_from([None, facets]),
    )
    return draw(st.lists(one, min_size=12, max_size=14))


@pytest.mark.django_db
@seeded
@given(long_runs())
def test_one_event_at_a_time_gives_what_one_batch_gives(events):
    with scratch_store():
        ingest(events)
        expected = every_fact()
    with scratch_store():
        for one in reversed(events):
            ingest(one)
        assert every_fact() == expected
