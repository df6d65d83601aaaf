"""An open run with many datasets keeps its `until` in its own row alone, or each event would rewrite all the others."""

from graphapp.models.db.sql import AFTER_ALL

AS_ITS_RUN = AFTER_ALL  # in Access.until. A row with partitions never has it, since an index orders those by it


def until_of(access: str) -> str:
    """SQL for the `until` of the row of graphapp_access that has this alias."""
    of_run = f"SELECT own_run.until FROM graphapp_run own_run WHERE own_run.id = {access}.run_id"
    return f"CASE WHEN {access}.until = {AS_ITS_RUN:d} THEN ({of_run}) ELSE {access}.until END"
