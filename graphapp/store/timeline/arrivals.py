"""Find when data that a dataset had by some time was first taken in further down."""

from collections.abc import Sequence

from graphapp.models.db import sql

_READS = (
    "EXISTS (SELECT 1 FROM graphapp_access a "
    "WHERE a.run_id = r.id AND NOT a.writes AND a.dataset_id + 0 = p.source LIMIT 1 OFFSET 0)"
)


def first_writes_after(probes: Sequence[tuple[int, int, int]], until: int) -> list[int | None]:
    """For each dataset, source and time: when the dataset first held what the source had then."""
    of_target = "FROM graphapp_version v WHERE v.dataset_id = p.target AND NOT v.merged"
    passes_on = f"SELECT v.is_view OR v.is_stream {of_target} AND v.time <= p.since ORDER BY v.time DESC LIMIT 1"
    read = f"(SELECT 1 FROM graphapp_run r WHERE r.id = v.run_id AND r.started_at + 0 >= p.since AND {_READS}) = 1"
    first = f"SELECT v.time {of_target} AND v.time BETWEEN p.since AND {until:d} AND {read} ORDER BY v.time LIMIT 1"
    return sql.probe_values("target, source, since", probes, f"CASE WHEN ({passes_on}) THEN p.since ELSE ({first}) END")


def first_runs_after(probes: Sequence[tuple[int, int, int]], until: int) -> list[int | None]:
    """For each job, source and time: the start of the job's first run to read what the source had then."""
    runs = f"FROM graphapp_run r WHERE r.job_id = p.target AND r.started_at BETWEEN p.since AND {until:d} AND {_READS}"
    return sql.probe_values(
        "target, source, since", probes, f"SELECT r.started_at {runs} ORDER BY r.started_at LIMIT 1"
    )
