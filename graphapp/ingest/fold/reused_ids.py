"""Part the events of a run id that was used for several runs. The last keeps the id, and the others get dated ones."""

from bisect import bisect_right
from dataclasses import dataclass, field

from msgspec.structs import replace

from graphapp.events.attempts import later_uses
from graphapp.events.event import Event
from graphapp.events.flat.row_precedence import by_job, is_row, reconciled
from graphapp.ingest.fold.folding import fold_run
from graphapp.ingest.fold.parent_runs import Changes
from graphapp.ingest.fold.run_context import NO_CONTEXT, Context, decode_context
from graphapp.store import log
from graphapp.store.writes import related_runs
from graphapp.store.writes.related_runs import Relative


@dataclass
class Uses:
    """Every event of the runs in `run_ids`, each under the id that it now counts for."""

    events: list[Event] = field(default_factory=list)
    run_ids: set[str] = field(default_factory=set)
    contexts: Changes = field(default_factory=dict)

    def add(self, run_id: str) -> None:
        runs = related_runs.reported_runs({run_id})
        events = _events_of(runs)
        begins = decode_context(runs[0].context).begins if len(runs) == 1 else None
        # Events mostly arrive in order, and then the earlier uses stay as they are.
        follows = begins and runs[0].first_event == begins and runs[0].completed and not runs[0].streaming
        if not follows or any(map(is_row, events)):
            begins = None
            earlier = earlier_uses({run_id})
            runs, events = runs + earlier, events + _events_of(earlier)
        self.contexts |= {(run.run_id, run.job): NO_CONTEXT for run in runs}
        known = {run.row for run in runs}
        dated_ids = {run.run_id for run in runs} - {run_id}
        for of_job in by_job([event for event in events if event.run_id == run_id]):
            dated_ids |= self._part(reconciled(of_job), begins)
        # A dated id may have been sent too, as in exported rows.
        events += _events_of([run for run in related_runs.reported_runs(dated_ids) if run.row not in known])
        self.events += [event for event in events if event.run_id != run_id]
        self.run_ids |= {run_id, *dated_ids}

    def every_use_of(self, rows: set[int], run_rows: dict[int, int]) -> set[int]:
        """These run rows, and those of their jobs' other uses of the same ids. `run_rows` is by event row."""
        sent = {
            run_rows[event.row]: (self.contexts.get((event.run_id, event.job.key), NO_CONTEXT).reused_id, event.job)
            for event in self.events
            if event.job
        }
        wanted = {sent[row] for row in rows if sent[row][0]}
        return {row for row, id_and_job in sent.items() if id_and_job in wanted}

    def _part(self, events: list[Event], begins: int | None) -> set[str]:
        """Returns the dated ids."""
        whole = fold_run(0, events[0].run_id, events, None, NO_CONTEXT)
        starts = [] if whole.streaming or any(map(is_row, events)) else later_uses(whole.attempts)
        uses: list[list[Event]] = [[] for _ in range(len(starts) + 1)]
        for event in events:
            uses[bisect_right(starts, event.time) if event.time else -1].append(event)
        self.events += uses.pop()
        if begins := starts[-1] if starts else begins:
            self.contexts[whole.run_id, whole.job.key] = Context(reused_id=whole.run_id, begins=begins)
        reused = Context(reused_id=whole.run_id)
        dated = {fold_run(0, whole.run_id, use, None, reused).id_for_versions: use for use in uses}
        for dated_id, use in dated.items():
            self.events += [replace(event, run_id=dated_id) for event in use]
            self.contexts[dated_id, whole.job.key] = reused
        return set(dated)


def earlier_uses(run_ids: set[str]) -> list[Relative]:
    return [run for run in related_runs.with_reused_keys(run_ids) if decode_context(run.context).reused_id in run_ids]


def id_as_sent(run_id: str) -> str:
    return next(
        (sent for run in related_runs.reported_runs({run_id}) if (sent := decode_context(run.context).reused_id)),
        run_id,
    )


def last_two_uses() -> set[str]:
    """Of each reused id, for each job. With fewer, it would not count as reused, and its versions' ids would change."""
    newest = {
        (decode_context(run.context).reused_id or "", run.job): run.run_id for run in related_runs.all_earlier_uses()
    }
    return {*newest.values(), *(run_id for run_id, _ in newest)}


def _events_of(runs: list[Relative]) -> list[Event]:
    return list(log.read_events(related_runs.run_ids_by_event(run.row for run in runs)).values())
