"""The page of all tags and owners, with how much has each and how much of that is unwell."""

from collections import Counter
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from graphapp.lineage.catalog.labels import Label, labelled
from graphapp.lineage.catalog.summaries import listed_datasets, listed_jobs
from graphapp.lineage.incidents.health import dataset_health
from graphapp.pages.paging import NumberedPage
from graphapp.store.history import History, open_history
from graphapp.store.text_matching import among, fold


class LabelRow(NamedTuple):
    name: str
    datasets: int
    unwell: int
    jobs: int


@require_safe
def labels_page(request: HttpRequest) -> HttpResponse:
    kinds: tuple[Label, Label] = ("owner", "tag")
    with open_history() as history:
        found = {label: _rows(history, label) for label in kinds}
    pages = {label: NumberedPage(request, parameter=f"{label}Page") for label in kinds}
    sections = [(label, *pages[label].cut(rows[pages[label].offset :], len(rows))) for label, rows in found.items()]
    return render(request, "lists/labels.html", {"sections": sections})


def _rows(history: History, label: Label) -> list[LabelRow]:
    of_datasets, of_jobs = labelled(history, "dataset", label), labelled(history, "job", label)
    datasets = list(listed_datasets(history).filter(id__in=among(of_datasets)).values_list("id", flat=True))
    jobs = listed_jobs(history).filter(id__in=among(of_jobs)).values_list("id", flat=True)
    health = dataset_health(history)
    groups = (
        [of_datasets[key] for key in datasets],
        [of_datasets[key] for key in datasets if key in health],
        [of_jobs[key] for key in jobs],
    )
    counts = [Counter(name for labels in group for name in set(map(fold, labels.of(label)))) for group in groups]
    names = sorted({name for group in groups for labels in group for name in labels.of(label)}, reverse=True)
    spelled = {fold(name): name for name in names}
    return [LabelRow(name, *(count[folded] for count in counts)) for folded, name in sorted(spelled.items())]
