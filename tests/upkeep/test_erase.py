"""After an erasure its bytes are nowhere."""

import pytest
from django.db import connection

from graphapp import models
from graphapp.ingest import blocks
from graphapp.ingest.rebuild import rebuild
from graphapp.models import sql
from graphapp.upkeep import erasing
from tests.support import spans
from tests.support.access import token_client
from tests.support.answers import reads_of, route, version_id
from tests.support.events import ingest
from tests.support.upkeep import SECRET, history_with_secret

pytestmark = pytest.mark.django_db


def tables_holding(word):
    found = set()
    for table in connection.introspection.table_names():
        for value in (value for row in sql.fetch(f"SELECT * FROM {table}") for value in row):
            data = bytes(value) if isinstance(value, bytes | memoryview) else str(value).encode()
            if word.encode() in (blocks.decompress(data) if data.startswith(b"\x28\xb5\x2f\xfd") else data):
                found.add(table)
    return found


def test_an_erased_namespace_is_in_no_table(client):
    ingest(history_with_secret())
    spans.send(spans.span(f"{SECRET}/pay", 2, 1, 1), spans.span("shop", 2, 1, 2, trace=2))
    alias = {"kind": "namespace", "namespace": SECRET, "otherNamespace": "other"}
    declarations = [
        {"entity_type": "tenant", "id_columns": ["tenant.id"], "source": source}
        for source in (f"spans:{SECRET}", f"runs:{SECRET}", "spans:shop", "spans")
    ]
    for reply in (
        *(client.post("/api/v1/declarations", one, content_type="application/json") for one in declarations),
        client.put("/api/v1/pins", query_params={"nodeId": version_id("hr.salaries", namespace=SECRET)}),
        client.post(f"/api/v1/{route('datasets', 'hr.salaries', SECRET)}/tags/WAGES"),
        client.put(f"/api/v1/namespaces/{SECRET}", {"ownerName": "ada"}, content_type="application/json"),
        client.post("/api/v1/aliases", alias, content_type="application/json"),
    ):
        assert reply.status_code < 300, reply.text
    models.Upload.objects.create(state="done", report=f'{{"reason": "{SECRET} is odd"}}')
    assert len(tables_holding(SECRET)) > 6

    asked = client.post("/api/v1/erasures", {"kind": "namespace", "name": SECRET}, content_type="application/json")
    assert asked.status_code == 202
    erasing.finish_erasures()
    rebuild()
    for word in (SECRET, "salaries", "payroll", "own-run", "WAGES"):
        assert tables_holding(word) == set(), word
    assert list(reads_of("sum-run")) == ["staff@load-run"]
    assert (models.Span.objects.count(), models.Pin.objects.count()) == (1, 0)
    assert models.EntityDeclaration.objects.count() == 2
    assert models.AuditEntry.objects.get(action="erase namespace").subject == erasing.fingerprint(SECRET)


def test_an_erased_run_leaves_its_children(client):
    ingest(history_with_secret())
    form = {"kind": "run", "name": "sum-run"}
    assert client.post("/admin/erase", {**form, "again": "sum"}).status_code == 400
    assert not models.Erasure.objects.exists()
    assert client.post("/admin/erase", {**form, "again": "sum-run"}).status_code == 302
    assert erasing.finish_erasures() == erasing.Erased(removed=2, redacted=2)
    assert tables_holding("sum-run") == tables_holding("select 1") == set()
    assert list(reads_of("child-run")) == ["staff@load-run"]


def test_only_an_admin_erases(settings):
    ingest(history_with_secret())
    settings.LINEAGE_AUTH = "required"
    body = {"kind": "run", "name": "sum-run"}
    assert token_client("write").post("/api/v1/erasures", body, content_type="application/json").status_code == 403
