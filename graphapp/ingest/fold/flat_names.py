"""Take back the names that only superseded rows gave.

Names otherwise only accumulate. So for each one that rows give, we keep when they did, and what it is without them.
"""

from collections.abc import Iterator

from graphapp.events.event import Event
from graphapp.ingest.aliases.job_grouping import regroup_jobs
from graphapp.ingest.aliases.rules import current_rules
from graphapp.ingest.fold.names import Names
from graphapp.models import JobEdge
from graphapp.store.writes import flat_names as stored
from graphapp.store.writes import pattern_edges
from graphapp.store.writes.flat_names import DATASET, EDGE, JOB, RowMention, State, Subject
from graphapp.util.ids import key_of


def revise_names(rows: list[Event], others: list[Event]) -> set[int]:
    """Bring names into line with `rows`, which are all that now count of their runs. Returns datasets to regroup."""
    gained, lost = stored.replace_mentions({mention for row in rows for mention in _mentions(row)})
    said = dict(states_in(Names(others)))
    kept = stored.StatesWithoutRows(gained | lost | said.keys())
    states = kept.states | stored.stored_states(gained - kept.states.keys())
    states = {subject: state.joined(said.get(subject, State())) for subject, state in states.items()}

    from_rows = stored.states_from_rows(list(lost))
    in_no_row = {subject for subject, state in from_rows.items() if not state.named}
    kept.replace({subject: state for subject, state in states.items() if subject not in in_no_row})
    revised = {subject: states[subject].joined(state) for subject, state in from_rows.items()}
    bases = stored.save_states(revised)
    pattern_edges.refresh((), bases)
    if gone := [subject.key for subject, state in revised.items() if subject.kind == JOB and not state.named]:
        regroup_jobs(current_rules(), gone)
    return bases | {subject.key for subject, state in revised.items() if subject.kind == DATASET and not state.sent}


def _mentions(row: Event) -> Iterator[RowMention]:
    assert row.job is not None
    run = key_of(row.run_id)
    yield RowMention(run, JOB, row.job.key, row.time)
    for role, mentions in ((JobEdge.Role.READS, row.inputs), (JobEdge.Role.WRITES, row.outputs)):
        for mention in mentions:
            yield RowMention(run, DATASET, mention.name.key, row.time)
            yield RowMention(run, EDGE, key_of(row.job.key, mention.name.key, int(role)), 0)


def states_in(names: Names) -> Iterator[tuple[Subject, State]]:
    for kind, times in ((DATASET, names.datasets), (JOB, names.jobs)):
        for name, seen in times.seen.items():
            yield Subject(kind, name.key), State(True, name in times.sent, *seen)
    yield from ((Subject(EDGE, key_of(*edge)), State(True, True)) for edge in names.edges)
