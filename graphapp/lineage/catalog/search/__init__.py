"""Search over datasets, jobs, columns, run ids and version labels, and over what is said of datasets and jobs."""

from graphapp.lineage.catalog.search.finding import Found, search
from graphapp.lineage.catalog.search.hits import KINDS, MATCHED

__all__ = ["KINDS", "MATCHED", "Found", "search"]
