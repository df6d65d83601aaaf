"""A view or a stream keeps each partition in its place."""

import pytest

from tests.support.answers import Graph, version_id
from tests.support.events import STREAMING, dataset, ingest
from tests.support.impact import REPLACES, impact, rerun, write

pytestmark = pytest.mark.django_db


def days(name, *partitions):
    return dataset(name, partitions=partitions)


@pytest.fixture(params=["view", "two views", "stream"])
def passing(request):
    """`v` passes on `t`, which has a load for the 3rd, one for the 14th, and then a backfill of the 2nd."""
    events = {
        "view": [write(1, dataset("v", view=True), "t")],
        "two views": [write(0, dataset("u", view=True), "t"), write(1, dataset("v", view=True), "u")],
        "stream": [write(1, "v", "t", job_facets=STREAMING) | {"eventType": "START"}],
    }
    ingest(events[request.param], write(2, days("t", "03")), write(4, days("t", "14")), write(6, days("t", "02")))
    return request.param


def read(minute, name, source):
    ingest(write(minute, dataset(name, **REPLACES), source))


def test_a_reader_of_one_partition_is_traced_to_its_load_and_back(passing):
    read(8, "third", days("v", "03"))
    read(9, "fourteenth", days("v", "14"))
    read(10, "whole", "v")
    assert {"t2", "t4", "t6"} & set(Graph("run:third8", "upstream", loads="all").nodes) == {"t2"}
    readers = {"third8", "fourteenth9", "whole10"}
    assert readers & set(Graph(version_id("t", -3), "downstream").nodes) == {"third8"}


@pytest.mark.parametrize("most", [1000, 1])
def test_a_bad_partition_reaches_its_own_readers_and_those_of_the_whole(passing, most, tune):
    tune(impact_versions_followed=1)
    read(8, "fourteenth", days("v", "14"))
    read(9, "third", days("v", "03"))
    read(10, "whole", "v")
    assert set(rerun(impact("run:t2", maxNodes=most))) - {"t", "v"} == {"third", "whole"}


def test_readers_that_name_other_partitions_than_the_table_has_get_all_of_it(passing):
    read(8, "north", days("v", "north"))
    assert {"t2", "t4", "t6"} <= set(Graph("run:north8", "upstream", loads="all").nodes)
    assert "north" in rerun(impact("run:t2"))
