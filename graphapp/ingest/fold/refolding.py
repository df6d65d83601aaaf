"""Make the rows of runs again from the events that the log holds for them."""

from graphapp.ingest.fold.contents import Contents
from graphapp.ingest.fold.external_versions import StaleVersions
from graphapp.ingest.fold.runs import RunWriter


def remake_runs(run_ids: set[str]) -> None:
    """Rewrite their runs, reads, writes and versions, and the external versions that their labels bear on.

    Call it inside write_transaction(). Each run must still have an event, and every event that its memo lists.
    """
    contents, stale = Contents(), StaleVersions()
    RunWriter([], run_ids, contents, stale).write()
    stale.remake()
    contents.save()
