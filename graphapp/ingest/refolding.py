"""Make the rows of runs again from the events that the log holds for them."""

from collections.abc import Iterable

from graphapp.ingest.contents import Contents
from graphapp.ingest.external_versions import Unsettled
from graphapp.ingest.runs import RunWriter
from graphapp.models.db import sql


def run_ids_of(run_rows: Iterable[int]) -> set[str]:
    select = "SELECT run_id FROM graphapp_run WHERE id IN ({keys}) AND NOT placeholder"
    return {run_id for (run_id,) in sql.fetch_in(select, run_rows)}


def remake_runs(run_ids: set[str]) -> None:
    """Their runs, reads, writes and versions, and the unwritten versions that their labels bear on.

    Call it inside write_transaction(). Each run must still have an event, and every event that its memo lists.
    """
    contents, unsettled = Contents(), Unsettled()
    RunWriter([], run_ids, contents, unsettled).write()
    unsettled.settle()
    contents.save()
