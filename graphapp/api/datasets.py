"""Datasets and their versions."""

from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.access.identity import sender_of
from graphapp.api.base import ReadView
from graphapp.api.marquez.bodies import DatasetMeta
from graphapp.api.marquez.writing import read_body, writes
from graphapp.api.schema import reads
from graphapp.curation.changes import Target
from graphapp.curation.hiding import hide
from graphapp.curation.registering import declare_dataset
from graphapp.curation.tags import add_tags
from graphapp.lineage.catalog import listings, summaries
from graphapp.lineage.catalog.namespaces import find_namespace
from graphapp.lineage.node_ids import find_dataset, find_named
from graphapp.queries.params import NoQuery, PageQuery
from graphapp.queries.shapes.common import Shape
from graphapp.queries.shapes.datasets import Dataset, DatasetVersion, dataset_shapes, version_shapes
from graphapp.store.datasets.versions import page_of_versions
from graphapp.store.history import open_history


class Datasets(Shape):
    datasets: list[Dataset]
    total_count: int


class DatasetVersions(Shape):
    versions: list[DatasetVersion]
    total_count: int


class DatasetList(ReadView):
    @reads("listDatasets", "A namespace's datasets, by name", Datasets, PageQuery, "datasets")
    def get(self, request: Request, namespace: str) -> Response:
        with self.reading(request, PageQuery) as (history, query):
            find_namespace(history, namespace)
            wanted = listings.NameFilter(namespace=namespace, only_as_shown=True)
            datasets, total = listings.page_of_datasets(history, wanted, query.page())
            nodes = summaries.dataset_nodes(history, datasets)
            return Response(Datasets(datasets=dataset_shapes(history, nodes), total_count=total))


def dataset_reply(namespace: str, name: str) -> Response:
    with open_history() as history:
        nodes = summaries.dataset_nodes(history, [find_dataset(history, namespace, name)])
        return Response(dataset_shapes(history, nodes, from_sql=True)[0])


class DatasetDetail(ReadView):
    @reads("getDataset", "One dataset, by any of its linked names", Dataset, NoQuery, "datasets")
    def get(self, request: Request, namespace: str, name: str) -> Response:
        return dataset_reply(namespace, name)

    @writes("putDataset", "Declare a dataset", Dataset, "datasets", body=DatasetMeta, deprecated=True)
    def put(self, request: Request, namespace: str, name: str) -> Response:
        meta = read_body(request, DatasetMeta)
        tags = meta.tags_by_field()
        declare_dataset(namespace, name, meta.declaration(), sender_of(request._request))
        for field, names in tags.items():
            add_tags(Target("dataset", namespace, name, field), names)
        return dataset_reply(namespace, name)

    @writes("hideDataset", "Hide a dataset until it has a later event", Dataset, "datasets")
    def delete(self, request: Request, namespace: str, name: str) -> Response:
        hide(Target("dataset", namespace, name))
        return dataset_reply(namespace, name)


class DatasetVersionList(ReadView):
    @reads("listDatasetVersions", "A dataset's versions, newest first", DatasetVersions, PageQuery, "datasets")
    def get(self, request: Request, namespace: str, name: str) -> Response:
        with self.reading(request, PageQuery) as (history, query):
            versions, total = page_of_versions(history, find_dataset(history, namespace, name), *query.page())
            return Response(DatasetVersions(versions=version_shapes(history, versions, "abridged"), total_count=total))


class DatasetVersionDetail(ReadView):
    @reads("getDatasetVersion", "One version, by UUID, prefix, label or `latest`", DatasetVersion, NoQuery, "datasets")
    def get(self, request: Request, namespace: str, name: str, version: str) -> Response:
        with self.reading(request, NoQuery) as (history, _):
            found = find_named(history, "dataset", namespace, name, version).version
            assert found is not None
            return Response(version_shapes(history, [found], "whole")[0])
