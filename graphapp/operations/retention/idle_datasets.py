"""Find the datasets that a prune may remove altogether, with their current versions."""

import networkx as nx
from django.db.models import Q

from graphapp import models
from graphapp.store.history import History
from graphapp.store.retention import old_history
from graphapp.util.times import now_micros


def idle_datasets(before: int) -> set[int]:
    """Those that runs once used, that nothing has used since the cut, and that nobody has shown to care for."""
    in_use = _cared_for() | _declared(before)
    in_use.update(models.Observation.objects.filter(Q(time__gte=before) | Q(time=0)).values_list("dataset", flat=True))
    in_use.update(models.Dataset.objects.filter(updated_at__gte=before).values_list("shown_as", flat=True))
    if not (idle := old_history.datasets_of_old_runs(before) - in_use):
        return idle
    if not models.Event.objects.filter(time__range=(before, now_micros())).exists():
        # When every producer is silent, silence does not show that a dataset is done with.
        in_use |= old_history.last_outputs_of_each_job()
    views: nx.DiGraph[int] = nx.DiGraph(old_history.view_inputs(before))
    in_use |= old_history.datasets_used_since(before, idle.union(views) - in_use)
    read_through = nx.bfs_layers(views, [view for view in views if view in in_use])
    return idle.difference(in_use, *read_through)


def _cared_for() -> set[int]:
    """Those with a pin, a tag, a note, a declared write mode or a declared edge."""
    named = [
        *(model.objects.values_list("name_key", flat=True) for model in (models.Pin, models.Tagging, models.Note)),
        models.DeclaredMode.objects.filter(kind="dataset").values_list("name_key", flat=True),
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
