"""The earlier loads that a version still holds."""

from django.http import HttpRequest

from graphapp.lineage.catalog.descriptions import describe
from graphapp.lineage.graph.model import DatasetNode
from graphapp.pages.details.listing import Context
from graphapp.pages.paging import NumberedPage
from graphapp.store.datasets.earlier_loads import earlier_loads, load_versions
from graphapp.store.facts import VersionFact
from graphapp.store.history import History
from graphapp.store.runs.logical_dates import with_logical_dates

_PAGE_SIZE = 10


def page_of_loads(request: HttpRequest, history: History, version: VersionFact) -> Context:
    page = NumberedPage(request, _PAGE_SIZE)
    (found,) = earlier_loads(history, [version], page.offset + page.size, possible=True)
    loads, pager = page.cut(load_versions(history, found.rows[page.offset :]), found.total)
    runs = {run.row: run for run in with_logical_dates(history.runs(load.run_row for load in loads).values())}
    described = describe(history, [DatasetNode(load.id, load.dataset, load) for load in loads], as_datasets=False)
    rows = [
        (load, runs.get(load.run_row or 0), description.details.get("partitions"), found.surely_has(load))
        for load, description in zip(loads, described, strict=True)
    ]
    return {"rows": rows, "pager": pager}
