import pytest

from graphapp.entities import tables
from graphapp.entities.rows import ANY_EDGE, TimeRange
from tests.support.core import LOCAL, open_history
from tests.support.spans import micros


class Tables:
    """The two tables for 1 March 2026, or for a range in seconds into that day."""

    def rows(self, *, caller=LOCAL, start=0, end=86_399, only=ANY_EDGE):
        with open_history() as history:
            return tables.relationships(history, caller, TimeRange(micros(start), micros(end)), only)

    def edges(self, rel_type=None, **options):
        """Each row by (minute, src_id, dst_id), or without a rel_type by (minute, src_id, rel_type, dst_id)."""
        rows = [row for row in self.rows(**options) if rel_type in (None, row.rel_type)]
        found = {(_minute(row), row.src_id, *([] if rel_type else [row.rel_type]), row.dst_id): row for row in rows}
        assert len(found) == len(rows)
        return found

    def entities(self, entity_type, *, caller=LOCAL, start=0, end=86_399):
        with open_history() as history:
            rows = tables.entities(history, caller, TimeRange(micros(start), micros(end)))
        return {(_minute(row), row.entity_id): row for row in rows if row.entity_type == entity_type}


def _minute(row):
    return (row.observed_at - micros(0)) // 60_000_000


@pytest.fixture
def read(db):
    return Tables()
