"""Store a batch of events and the facts that follow from them. Call these inside write_transaction()."""

from collections.abc import Sequence

from graphapp.events.event import Event, Remark
from graphapp.ingest.aliases.regrouping import place_new_names
from graphapp.ingest.aliases.rules import current_rules
from graphapp.ingest.fold.contents import Contents
from graphapp.ingest.fold.external_versions import StaleVersions
from graphapp.ingest.fold.flat_runs import FlatRuns
from graphapp.ingest.fold.names import Names
from graphapp.ingest.fold.refolding import settle_relatives
from graphapp.ingest.fold.runs import RunWriter
from graphapp.ingest.fold.sources import feed_rows, mappings_in, source_rows, sources_in
from graphapp.ingest.fold.static_events import write_dataset_events, write_job_events
from graphapp.store import log
from graphapp.store.write_lock import note_edit
from graphapp.store.writes import pattern_edges
from graphapp.store.writes.events import next_event_row, warn_events_of
from graphapp.store.writes.names import add_column_feeds, add_source_uses
from graphapp.store.writes.runs import run_ids_of
from graphapp.store.writes.saved_before import SavedBefore
from graphapp.util.text import storable

SHARED_RUN_ID = Remark("run.runId", "another job uses this run id too, and each keeps its own edges and state")


def store(by_sender: dict[str, list[Event]], packed: Sequence[bytes] = ()) -> None:
    """Append the new events to the log and fold them. Afterwards each has its `row`, and each duplicate has 0.

    `packed` are their blocks, if another process has made those.
    """
    events = [event for sent in by_sender.values() for event in sent]
    for event in events:
        event.row = 0
    new = {id(event) for event in log.unseen(events)}
    if not new:
        return
    fresh = {storable(sender): [event for event in sent if id(event) in new] for sender, sent in by_sender.items()}
    blocks = log.NewBlocks(fresh, packed if len(new) == len(events) else ())
    saved = SavedBefore.recall()
    runs = _derive(blocks.logged, saved)
    last_event = blocks.append()
    settle_relatives(runs)
    saved.remember(last_event)


def replay(logged: list[log.Logged]) -> None:
    """Fold events that are in the log already."""
    settle_relatives(_derive(logged, SavedBefore()))


def _derive(logged: list[log.Logged], saved: SavedBefore) -> RunWriter:
    """Index events, and fold them into the facts. Their own blocks are not read."""
    events = [entry.event for entry in logged]
    for row, event in enumerate(events, next_event_row()):
        event.row = row

    flat = FlatRuns(events)
    if flat.run_ids:  # names may be taken back
        saved = SavedBefore()
    contents, stale = Contents(saved), StaleVersions()
    flat.count_events()
    withdrawn = flat.revise_names()
    names, rules = Names(flat.events), current_rules()
    new, changed = names.save_datasets(saved)
    regrouped = place_new_names(rules, new, changed | withdrawn)
    if regrouped.datasets or flat.run_ids:
        note_edit()
    names.save_jobs(saved)
    names.save_namespaces(saved)
    add_column_feeds(feed_rows(saved.new_among("mappings", mappings_in(events))))
    if rules.has_patterns:
        pattern_edges.fold(names.dataset_keys())
    add_source_uses(source_rows(saved.new_among("sources", sources_in(events))))
    stale.add_datasets(regrouped.datasets)

    names.widen_times()
    runs = RunWriter(flat.events, run_ids_of(regrouped.run_rows), contents, stale, flat.run_ids)
    runs.write(saved)
    write_job_events(events, contents)
    write_dataset_events(events, contents, stale)
    stale.remake()
    contents.save()
    log.index(logged, runs.run_rows)
    flat.move_stored_events(runs.run_rows)
    _warn_of_shared_run_ids(events, runs)
    return runs


def _warn_of_shared_run_ids(events: list[Event], runs: RunWriter) -> None:
    for event in events if runs.rows_sharing_an_id else ():
        if runs.run_rows.get(event.row) in runs.rows_sharing_an_id and SHARED_RUN_ID not in event.remarks:
            event.remarks.append(SHARED_RUN_ID)
    warn_events_of(runs.rows_sharing_an_id)
