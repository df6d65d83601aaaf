"""Read the entity graph, and check it against the recorded traces."""

import json

import pytest

from tests.support.core import Caller, Grant, Role
from tests.support.spans import JSON, RECORDED


def figures(row):
    return row.request_count, row.unmatched_count, row.error_count, row.duration_sum, row.duration_max


def reader(*namespaces, prefix=""):
    return Caller("reader", frozenset(Grant(Role.READ, namespace, prefix) for namespace in namespaces))


RECORDED_RANGE = {"from": "2026-03-02T09:00:00Z", "to": "2026-03-02T11:00:00Z"}


def recorded(encoding):
    if encoding == JSON:
        return (RECORDED / "traces.jsonl").read_bytes().splitlines()
    return [path.read_bytes() for path in sorted(RECORDED.glob("*.pb"))]


def assert_the_planned_figures(rows):
    plan = json.loads((RECORDED / "expected.json").read_text())
    virtual = {"db-1": "bikeshop", "cards.example.com": "cards.example.com"}  # db.namespace outranks server.address
    unanswered = {(row["bucket"], row["client"], row["server_address"]): row for row in plan["unmatched_summary"]}
    planned = [(row, row["producer"], row["consumer"], 0, 1) for row in plan["messaging_pairs"]]
    for row in plan["pairs"]:
        lost = unanswered.pop((row["bucket"], row["client"], row["server"]), {"request_count": 0})
        planned.append((row, row["client"], row["server"], lost["request_count"], 1))
    for (_, client, address), row in unanswered.items():
        planned.append((row, client, virtual[address], row["request_count"], 0.5))
    found = {(row["observed_at"], row["src_id"], row["dst_id"]): row for row in rows if row["rel_type"] == "calls"}
    assert len(found) == len(planned)
    for expected, src, dst, unmatched, confidence in planned:
        row = found[expected["bucket"], src, dst]
        for figure in ("request_count", "error_count", "duration_sum", "duration_max"):
            assert row[figure] == pytest.approx(expected[figure]), (src, dst, figure)
        assert (row["unmatched_count"], row["confidence"]) == (unmatched, confidence)
        assert row["duration_count"] == row["request_count"]
