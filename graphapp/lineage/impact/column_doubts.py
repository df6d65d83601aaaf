"""Mark what a column only possibly reaches, because a run on the way does not show how it used its columns."""

from graphapp.events.sql.columns.messages import ANY
from graphapp.lineage.columns.mappings import NO_MAPPING, mappings_of, paths_from
from graphapp.lineage.impact.findings import Affected, Doubt
from graphapp.store.facts import AccessFact, DatasetRef, RunFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import WhichRuns, latest_run


def add_column_doubts(history: History, source: DatasetRef, field: str, reached: list[Affected]) -> None:
    """`reached` has an entry for each job that wrote each dataset, nearest first."""
    writes = _writes(history, reached)
    mappings = mappings_of(history, (write for _, write in writes))
    sure: dict[int, set[str]] = {source.key: {field}}
    growing = True
    while growing:
        growing = False
        for _, write in writes:
            if mapping := mappings.get(write):
                tainted = [(key, name) for key in mapping.datasets for name in sure.get(key, ())]
                fed = {path.output for path in paths_from(history, write, mapping, tainted) if not path.link.doubt}
                if not fed <= sure.get(write.dataset.key, set()):
                    sure[write.dataset.key] = sure.get(write.dataset.key, set()) | fed
                    growing = True
    reasons: dict[int, str] = {}
    for run, write in writes:
        if write.dataset.key in sure or write.dataset.key in reasons:
            continue
        inputs = [read.dataset.key for read in history.accesses([run.row])[run.row] if not read.writes]
        own = NO_MAPPING
        if mapping := mappings.get(write):
            tainted = [(key, name) for key in mapping.datasets for name in sure.get(key, ())]
            own = next((path.link.doubt for path in paths_from(history, write, mapping, tainted)), "")
        inherited = next((reasons[key] for key in inputs if key in reasons), "")
        said = f"It is not known how {run.job.name} uses {'its columns' if field == ANY else 'the column'}: {own}."
        reasons[write.dataset.key] = said if own and not (inherited and sure.keys().isdisjoint(inputs)) else inherited
    for found in reached:
        if reason := reasons.get(found.dataset.key):
            found.doubt = found.doubt or Doubt(None, reason)


def _writes(history: History, reached: list[Affected]) -> list[tuple[RunFact, AccessFact]]:
    latest = latest_run(
        history, {one.job.key for one in reached if one.job and not one.run}, None, WhichRuns.WROTE_DATA
    )
    runs = [(found, run) for found in reached if found.job and (run := found.run or latest.get(found.job.key))]
    accesses = history.accesses(run.row for _, run in runs)
    return [
        (run, one) for found, run in runs for one in accesses[run.row] if one.writes and one.dataset == found.dataset
    ]
