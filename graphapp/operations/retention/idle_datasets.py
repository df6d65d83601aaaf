"""Find the datasets that a prune may remove altogether, with their current versions."""

import networkx as nx

from graphapp import models
from graphapp.models.db import sql
from graphapp.store.history import History
from graphapp.util.times import now_micros

# A stream that never ended stands until its job's next run starts.
_STANDS = (
    "r.streaming AND r.ended_at IS NULL AND NOT EXISTS (SELECT 1 FROM graphapp_run n WHERE n.job_id = r.job_id "
    "AND n.streaming AND n.started_at > r.started_at AND n.started_at < %s)"
)
# Of a run `r`. It takes the cut twice.
IS_OLD = f"r.last_event_at < %s AND r.last_event_at <> 0 AND NOT ({_STANDS})"
_USED_BY_RUNS = "SELECT DISTINCT a.dataset_id FROM graphapp_access a JOIN graphapp_run r ON r.id = a.run_id"
_LAST_WRITTEN_BY_EACH_JOB = (
    f"{_USED_BY_RUNS} JOIN (SELECT job_id, MAX(started_at) AS started_at FROM graphapp_run WHERE completed "
    "AND has_outputs GROUP BY job_id) latest ON latest.job_id = r.job_id AND latest.started_at = r.started_at "
    "WHERE a.writes"
)
_UNDER_VIEWS = (
    "SELECT DISTINCT v.dataset_id, a.dataset_id FROM graphapp_version v JOIN graphapp_access a ON a.run_id = v.run_id "
    "WHERE v.is_view AND NOT a.writes AND NOT EXISTS (SELECT 1 FROM graphapp_version n "
    "WHERE n.dataset_id = v.dataset_id AND NOT n.merged AND n.time > v.time AND n.time < %s)"
)


def idle_datasets(before: int) -> set[int]:
    """Those that runs once used, that nothing has used since the cut, and that nobody has shown to care for."""
    used = _keys(_USED_BY_RUNS)
    in_use = _keys(f"{_USED_BY_RUNS} WHERE NOT ({IS_OLD})", before, before) | _cared_for() | _declared(before)
    in_use |= _keys("SELECT dataset_id FROM graphapp_observation WHERE time >= %s OR time = 0", before)
    in_use |= _keys("SELECT shown_as_id FROM graphapp_dataset WHERE updated_at >= %s", before)
    if not models.Event.objects.filter(time__range=(before, now_micros())).exists():
        # When every producer is silent, silence does not show that a dataset is done with.
        in_use |= _keys(_LAST_WRITTEN_BY_EACH_JOB)
    views: nx.DiGraph[int] = nx.DiGraph(sql.fetch(_UNDER_VIEWS, (before,)))
    read_through = nx.bfs_layers(views, [view for view in views if view in in_use])
    return used.difference(in_use, *read_through)


def _keys(select: str, *params: int) -> set[int]:
    return {key for (key,) in sql.fetch(select, params)}


def _cared_for() -> set[int]:
    """Those with a pin, a tag, a note or a declared edge."""
    named = [
        *(model.objects.values_list("name_key", flat=True) for model in (models.Pin, models.Tagging, models.Note)),
        *(models.DeclaredEdge.objects.values_list(end, flat=True) for end in ("src_key", "dst_key")),
    ]
    datasets = models.Dataset.objects.values_list("shown_as", flat=True)
    return {key for names in named for key in datasets.filter(id__in=names)}


def _declared(before: int) -> set[int]:
    """Those of the job events that a prune keeps: each job's last before the cut, and any later or undated one."""
    statements = models.JobStatement.objects.exclude(edges=None).order_by("time", "digest")
    last: dict[int, int] = {}
    contents = set()
    for job, time, edges in statements.values_list("job", "time", "edges"):
        if time and time < before:
            last[job] = edges
        else:
            contents.add(edges)
    history = History()
    names = {
        name
        for edges in history.contents(contents.union(last.values())).values()
        for name in (*edges["inputs"], *(output for output, _ in edges["outputs"]))
    }
    return {dataset.key for dataset in history.datasets(names).values()}
