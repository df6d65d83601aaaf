"""Tags, and putting them on datasets, fields and jobs."""

from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphapp import models
from graphapp.api.base import ReadView
from graphapp.api.datasets import dataset_reply
from graphapp.api.jobs import job_reply
from graphapp.api.marquez.writing import read_body, writes
from graphapp.api.schema import reads
from graphapp.curation.changes import Target
from graphapp.curation.tags import add_tags, define_tag, remove_tags
from graphapp.queries.params import PageQuery
from graphapp.queries.shapes.common import Shape
from graphapp.queries.shapes.datasets import Dataset
from graphapp.queries.shapes.jobs import Job


class TagMeta(Shape):
    description: str | None = None


class TagDefinition(Shape):
    name: str
    description: str | None


class Tags(Shape):
    tags: list[TagDefinition]


class TagList(ReadView):
    @reads("listTags", "Tags, by name", Tags, PageQuery, "tags")
    def get(self, request: Request) -> Response:
        with self.reading(request, PageQuery) as (_, query):
            rows = models.Tag.objects.order_by("name")[query.page().rows]
            return Response(Tags(tags=[TagDefinition(name=row.name, description=row.description) for row in rows]))


class TagDetail(APIView):
    @writes("putTag", "Make or describe a tag", TagDefinition, "tags", body=TagMeta)
    def put(self, request: Request, name: str) -> Response:
        tag = define_tag(name, read_body(request, TagMeta).description)
        return Response(TagDefinition(name=tag.name, description=tag.description))


class DatasetTag(APIView):
    @writes("tagDataset", "Tag a dataset. An unknown tag is made", Dataset, "tags")
    def post(self, request: Request, namespace: str, name: str, tag: str) -> Response:
        add_tags(Target("dataset", namespace, name), [tag])
        return dataset_reply(namespace, name)

    @writes("untagDataset", "Take a tag off a dataset", Dataset, "tags")
    def delete(self, request: Request, namespace: str, name: str, tag: str) -> Response:
        remove_tags(Target("dataset", namespace, name), [tag])
        return dataset_reply(namespace, name)


class FieldTag(APIView):
    @writes("tagField", "Tag a field. The tag is put in upper case", Dataset, "tags")
    def post(self, request: Request, namespace: str, name: str, field: str, tag: str) -> Response:
        add_tags(Target("dataset", namespace, name, field), [tag.upper()])
        return dataset_reply(namespace, name)

    @writes("untagField", "Take a tag off a field", Dataset, "tags")
    def delete(self, request: Request, namespace: str, name: str, field: str, tag: str) -> Response:
        remove_tags(Target("dataset", namespace, name, field), {tag, tag.upper()})
        return dataset_reply(namespace, name)


class JobTag(APIView):
    @writes("tagJob", "Tag a job. An unknown tag is made", Job, "tags")
    def post(self, request: Request, namespace: str, name: str, tag: str) -> Response:
        add_tags(Target("job", namespace, name), [tag])
        return job_reply(namespace, name)

    @writes("untagJob", "Take a tag off a job", Job, "tags")
    def delete(self, request: Request, namespace: str, name: str, tag: str) -> Response:
        remove_tags(Target("job", namespace, name), [tag])
        return job_reply(namespace, name)
