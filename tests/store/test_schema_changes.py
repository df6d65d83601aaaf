"""Skipping over a settled schema must find what comparing every report finds."""

from random import Random

import pytest

from graphapp.lineage.catalog.schema_history import schema_changes
from tests.support.core import History, resolve
from tests.support.events import dataset, dataset_event, event, ingest

pytestmark = pytest.mark.django_db


def reports(chance):
    """Writers report in the middle of the history, if at all. Each reader starts late, or lags behind a change."""
    columns, events, written = "ab", [], chance.choice([range(0), range(25, 50), range(5, 78)])
    for number in range(80):
        if chance.random() < 0.1:
            columns = chance.choice(["ab", "abc", "ac", "ad"])
        table = dataset("t", columns=chance.choices([columns, None, "a"], [20, 2, 1])[0])
        minute, job = number // 2, f"reader{chance.randrange(1 + number // 20)}"
        if number in written and chance.random() < 0.5:
            events.append(event("COMPLETE", f"w{number}", "writer", minute, [], [table]))
        elif chance.random() < 0.1:
            events.append(dataset_event(minute, table))
        else:
            events.append(event("COMPLETE", f"r{number}", job, minute, [table]))
    return events


def changes_of_table():
    history = History()
    return schema_changes(history, resolve(history, "dataset:db:t").subject)


@pytest.mark.parametrize("seed", range(20))
def test_the_size_of_a_page_changes_nothing(seed, tune):
    ingest(reports(Random(seed)))
    tune(schema_first_page=1000)
    expected = changes_of_table()
    assert len(expected[0]) > 1
    tune(schema_first_page=1)
    assert changes_of_table() == expected


def test_after_the_last_writer_a_reader_is_compared_with_its_own_report_from_before():
    def read(minute, columns):
        return event("COMPLETE", f"r{minute}", "reader", minute, [dataset("t", columns=columns)])

    writes = [event("COMPLETE", f"w{at}", "writer", at, [], [dataset("t", columns="abc")]) for at in (0, 2)]
    ingest(writes, read(1, "ab"), read(3, "ab"), read(4, "a"))
    newest, _ = changes_of_table()[0]
    assert (newest.reporter, [column[:2] for column in newest.columns]) == ("reader", [("removed", "b")])
