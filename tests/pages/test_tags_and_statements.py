"""Tags that events carry, statements under their model, and outputs that were never written."""

import pytest

from graphapp import models
from tests.support.answers import dataset_of, get, job_of, route
from tests.support.events import captured, ingest
from tests.support.pages import Page

pytestmark = pytest.mark.django_db


def test_tags_facets_show_beside_the_tags_that_people_add(client):
    ingest(captured("cases/tags-facet.jsonl"))
    client.post(f"/api/v1/{route('datasets', 'public.orders', 'postgresql://db')}/fields/email/tags/checked")
    orders = dataset_of("public.orders", "postgresql://db")
    assert (orders["tags"], orders["fields"][0]["tags"]) == (["gold"], ["CHECKED", "pii"])
    assert job_of("load", "jobs")["tags"] == ["tier:1"]
    page = Page(client, "/dataset", nodeId="dataset:postgresql://db:public.orders", tab="schema").text
    assert "Tags gold" in page
    assert "email CHECKED pii" in page
    assert "Tags tier:1" in Page(client, "/job", nodeId="job:jobs:load").text


def test_a_models_statements_stand_under_it(client):
    ingest(captured("cases/dbt-four-builds-structured.jsonl"))
    statement = models.Job.objects.filter(name__contains=".sql.").order_by("name").first()
    assert not [job for job in get("jobs")["jobs"] if ".sql." in job["name"]]
    listed = Page(client, "/jobs", q=statement.name)
    (model,) = listed.names
    assert "statement" in listed.text
    assert Page(client, listed.link(statement.name))
    assert f"a statement of {model}" in str(get("find", q=statement.name))
    assert ".sql." not in str(get("find", q=model))


def test_an_audit_table_that_was_never_written_is_not_listed_and_still_opens(client):
    ingest(captured("cases/dbt-four-builds-structured.jsonl"))
    audit = models.Dataset.objects.filter(name__contains="dbt_test__audit").first()
    assert not [name for name in Page(client, "/datasets").names if "audit" in name]
    assert "dataset:" not in str(get("find", q="dbt_test__audit"))
    assert audit.name in Page(client, "/dataset", nodeId=f"dataset:{audit.namespace}:{audit.name}").text
