"""The page of all tags and owners, with how much has each and how much of that is unwell."""

from collections import Counter, defaultdict
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from graphapp.lineage.catalog.labels import Label, Labels, labelled, labels_of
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
        datasets = labels_of(history, "dataset", list(listed_datasets(history).values_list("id", flat=True)))
        unwell = Counter(map(datasets.__getitem__, dataset_health(history).keys() & datasets.keys()))
        alike = Counter(datasets.values())
        found = {label: _rows(label, alike, unwell, _of_jobs(history, label)) for label in kinds}
    pages = {label: NumberedPage(request, parameter=f"{label}Page") for label in kinds}
    sections = [(label, *pages[label].cut(rows[pages[label].offset :], len(rows))) for label, rows in found.items()]
    return render(request, "lists/labels.html", {"sections": sections})


def _of_jobs(history: History, label: Label) -> Counter[Labels]:
    found = labelled(history, "job", label)
    return Counter(found[key] for key in listed_jobs(history).filter(id__in=among(found)).values_list("id", flat=True))


def _rows(label: Label, *groups: Counter[Labels]) -> list[LabelRow]:
    """A row for each name in any letter case, with its count in each group."""
    counts: dict[str, list[int]] = defaultdict(lambda: [0] * len(groups))
    for place, group in enumerate(groups):
        for labels, count in group.items():
            for folded in set(map(fold, labels.of(label))):
                counts[folded][place] += count
    names = sorted({name for group in groups for labels in group for name in labels.of(label)}, reverse=True)
    spelled = {fold(name): name for name in names}
    return [LabelRow(name, *counts[folded]) for folded, name in sorted(spelled.items())]
