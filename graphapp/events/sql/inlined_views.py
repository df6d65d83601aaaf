"""Recognize a view whose query a tool has pasted into its readers, as dbt does with an ephemeral model."""

_PREFIX = "__dbt__cte__"


def inlined_view(cte: str) -> str | None:
    """The last part of the name of the view that a CTE stands for."""
    return cte.removeprefix(_PREFIX) if cte.startswith(_PREFIX) else None


def holds_query_of(statement: str, dataset_name: str) -> bool:
    return f"{_PREFIX}{dataset_name.rpartition('.')[2]}".lower() in statement.lower()
