"""Dated paths as partitions of one dataset."""

import pytest

from tests.support.aliases import declare, undo
from tests.support.answers import Graph, dataset_of, get, reads_of, version_id, version_names, versions_of
from tests.support.core import parse_pattern, sql
from tests.support.events import dataset, dataset_event, ingest, run

pytestmark = pytest.mark.django_db


def day(number, **extras):
    return dataset(f"events/dt=2026-03-{number:02}", **extras)


@pytest.mark.parametrize(
    ("pattern", "name", "base", "partition"),
    [
        ("/lake/events/dt=*", "/lake/events/dt=2026-03-03/", "/lake/events", "dt=2026-03-03"),
        ("e/year=*/month=*/day=*", "e/year=2026/month=3/day=3", "e", "year=2026/month=3/day=3"),
        ("logs/{date}", "logs/2026-03-03", "logs", "2026-03-03"),
        ("logs/{yyyy}/{mm}/{dd}", "logs/2026/03/03", "logs", "2026/03/03"),
        ("ga.visits_{date}", "ga.visits_20260303", "ga.visits", "20260303"),
        ("dumps/{date}.csv", "dumps/2026-03-03.csv", "dumps", "2026-03-03.csv"),
        ("e/dt=*", "e/dt=1/hour=2", "e", None),
        ("e/dt=*", "e2/dt=1", "e", None),
        ("logs/{date}", "logs/2026-13-03", "logs", None),
    ],
)
def test_what_a_pattern_fits(pattern, name, base, partition):
    parsed = parse_pattern(pattern)
    assert (parsed.base, parsed.partition_of(name)) == (base, partition)


def test_a_read_binds_the_write_of_each_day_that_it_read():
    ingest(
        run("w1", "load", 0, 1, outputs=[day(1)]),
        run("w23", "load", 2, 3, outputs=[day(2, rows=20), day(3, rows=30)]),
        run("w4", "load", 4, 5, outputs=[day(4)]),
        *(
            run(f"r{''.join(map(str, days))}", "report", 6, 7, [day(number) for number in days])
            for days in ([1], [3], [1, 2, 3], [9])
        ),
    )
    old_ids = [version_id(day(number)["name"]) for number in (3, 9)]
    rule = declare("pattern", "db", "events/dt=*")

    assert version_names("events") == ["events@initial", "events@w1", "events@w23", "events@w4"]
    assert set(reads_of("r1")) == {"events@w1"}
    assert set(reads_of("r3")) == {"events@w23"}
    assert set(reads_of("r123")) == {"events@w1", "events@w23"}
    assert set(reads_of("r9")) == {"events@initial"}
    assert Graph(old_ids[0], "downstream").outputs("events@w23") == {"r3", "r123"}
    assert "events@initial" in Graph(old_ids[1]).nodes
    assert Graph("job:etl:load").outputs("load") == {"events"}
    assert dataset_of("events")["createdAt"].startswith("2026-03-01T00:00")
    assert get("namespaces/db/datasets")["totalCount"] == 1

    undo(rule)
    assert len(reads_of("r123")) == 3
    assert get("namespaces/db/datasets")["totalCount"] == 5


def test_a_path_and_a_subset_facet_name_the_same_partition():
    subset = {"inputCondition": {"partitions": [{"dimensions": {"year": "2026", "month": "03"}}]}}
    declare("pattern", "db", "e/year=*/month=*")
    ingest(
        run("march", "load", 0, 1, outputs=["e/year=2026/month=03"]),
        run("april", "load", 2, 3, outputs=["e/year=2026/month=04"]),
        run("r", "report", 4, 5, [dataset("e", subset=subset)]),
    )
    assert set(reads_of("r")) == {"e@march"}


def test_each_day_counts_its_own_labels():
    declare("pattern", "db", "events/dt=*")
    ingest(*(run(f"w{number}", "load", number, number, outputs=[day(number, label="0")]) for number in (1, 2)))
    ingest(run("r", "report", 4, 5, [day(1, label="0")]))
    assert set(reads_of("r")) == {"events@w1#0"}
    assert Graph(version_id("events", 0), "downstream").outputs("events@w1#0") == {"r"}


def test_dropping_one_day_leaves_the_others():
    declare("pattern", "db", "events/dt=*")
    ingest(run("w", "load", 0, 1, outputs=[day(1), day(2)]), dataset_event(2, day(1, lifecycle="DROP")))
    ingest(run("r", "report", 4, 5, [day(2)]))
    assert set(reads_of("r")) == {"events@w"}
    assert len(versions_of("events")) == 2


def test_a_graph_and_a_new_day_fetch_no_more_rows_for_many_days_than_for_few(monkeypatch):
    def load(number):
        mapping = {"fields": {"x": {"inputFields": [{"namespace": "db", "name": "source", "field": "x"}]}}}
        output = dataset(f"events/dt={number}", columns=["x"], columnLineage=mapping, label=str(number))
        return run(f"w{number}", "load", number, number, [dataset("source", columns=["x"])], [output])

    def rows_fetched(number):
        counts = []
        with monkeypatch.context() as patch:
            real = sql.fetch
            patch.setattr(sql, "fetch", lambda *query: (counts.append(len(rows := real(*query))), rows)[1])
            ingest(load(number))
            get("lineage", nodeId="dataset:db:source", direction="both")
            get("column-lineage", nodeId="datasetField:db:source:x", withDownstream=True)
        return sum(counts)

    declare("pattern", "db", "events/dt=*")
    ingest(*map(load, range(29)))
    ingest(load(29))  # the first commit after an edit has nothing to recall
    few = rows_fetched(30)
    ingest(*map(load, range(31, 130)))
    assert rows_fetched(130) == few


def test_a_folded_dataset_can_be_hidden(client):
    declare("pattern", "db", "events/dt=*")
    ingest(run("w", "load", 0, 1, outputs=[day(1)]))
    assert client.delete("/api/v1/namespaces/db/datasets/events").status_code == 200
    assert get("namespaces/db/datasets")["totalCount"] == 0
