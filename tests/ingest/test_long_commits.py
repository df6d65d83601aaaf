"""A large import puts several batches in one commit. No other writer waits for that, and no event is lost."""

import fcntl
import json
import tracemalloc

import pytest
from django.conf import settings
from django.db import connection

from graphapp.events.records import Record
from graphapp.ingest import blocks, importer, log, signals
from graphapp.ingest.long_commits import import_in_long_commits
from graphapp.models import Event, Version, sql
from tests.support.events import run

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.not_on_postgres("it commits each batch")]


def lines_of(number):
    runs = (run(f"r{number}-{n}", f"job{n}", number, number + 1, ["a"], [f"b{n}"]) for n in range(50))
    return [json.dumps(sent).encode() for events in runs for sent in events]


def batch_of(lines):
    (batch,) = importer.batches(Record(line, "file", "") for line in lines)
    return batch


@pytest.fixture
def commits():
    """The number of events in the store after each commit."""
    counts = []

    def note(**signal):
        counts.append(Event.objects.count())

    signals.committed.connect(note)
    yield counts
    signals.committed.disconnect(note)


def test_batches_that_are_ready_share_commits_and_are_all_reported(commits):
    sent = [*map(lines_of, range(5)), [*lines_of(0), b'{"run": 1}']]
    report = import_in_long_commits(map(batch_of, sent), lambda: True, "test")
    assert commits == [400, 500]
    assert (report.new, report.duplicate, report.rejected, report.items_read) == (500, 100, 1, 601)


def test_the_lock_is_not_held_while_waiting_for_input(commits):
    def slow():
        for number in range(3):
            assert not connection.in_atomic_block
            yield batch_of(lines_of(number))

    import_in_long_commits(slow(), lambda: False, "test")
    assert commits == [100, 200, 300]


def test_a_waiting_writer_ends_the_commit_after_the_batch_in_hand(commits):
    waiting = (settings.DATA_DIR / "write.lock").open("ab")

    def joined_by_a_writer():
        yield batch_of(lines_of(0))
        fcntl.flock(waiting, fcntl.LOCK_EX)
        yield batch_of(lines_of(1))
        waiting.close()
        yield from (batch_of(lines_of(number)) for number in (2, 3, 4))

    import_in_long_commits(joined_by_a_writer(), lambda: True, "test")
    assert commits == [200, 500]


def test_a_full_disk_loses_none_of_the_batches_that_it_rolls_back(commits, monkeypatch):
    def make_room(seconds):
        sql.fetch("PRAGMA max_page_count = 1000000000")

    def filling_the_disk():
        yield from (batch_of(lines_of(number)) for number in (0, 1))
        sql.fetch("PRAGMA max_page_count = 1")  # which means as many as there are
        yield from (batch_of(lines_of(number)) for number in (2, 3))

    sql.execute("VACUUM")  # or free pages would take the rows
    monkeypatch.setattr(importer.time, "sleep", make_room)
    try:
        report = import_in_long_commits(filling_the_disk(), lambda: True, "test")
    finally:
        make_room(0)
    assert commits == [100, 200, 300, 400]
    assert (report.new, report.duplicate, Version.objects.count()) == (400, 0, 200)
    stored = log.read_bytes(Event.objects.values_list("id", flat=True))
    assert sorted(stored.values()) == sorted(line for number in range(4) for line in lines_of(number))


def test_the_blocks_that_a_commit_keeps_take_only_their_compressed_size():
    events = b"\x1e".join(lines_of(0) * 5)
    tracemalloc.start()
    try:
        packed = blocks.compress(events)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 2 * len(packed) < len(events) / 5
