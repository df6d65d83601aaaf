"""Find what the latest readers of datasets reported."""

from collections.abc import Collection

from graphapp.models.db import sql


def details_of_recent_reads(datasets: Collection[int], at: int, count: int) -> dict[int, list[int]]:
    """By dataset, the keys of the details that came with its latest reads by a time, newest first."""
    found = sql.probe_rows(
        "dataset, time",
        [(dataset, at) for dataset in datasets],
        "graphapp_access",
        "t.time, t.details_id",
        "WHERE t.dataset_id = p.dataset AND NOT t.writes AND t.details_id IS NOT NULL AND t.time <= p.time "
        f"ORDER BY t.time DESC, t.details_id DESC LIMIT {count:d}",
    )
    return {
        dataset: [key for _, key in sorted(rows, reverse=True)] for dataset, rows in zip(datasets, found, strict=True)
    }
