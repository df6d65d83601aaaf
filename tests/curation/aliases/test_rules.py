"""Pairs of datasets and of namespaces, cuts, and who may declare them."""

import pytest
from kombu.exceptions import OperationalError

from graphapp import models, tasks
from tests.support.access import token_client
from tests.support.aliases import PATH, body, declare, undo
from tests.support.answers import dataset_of, get, reads_of, version_id, version_names
from tests.support.core import rule_changes
from tests.support.events import dataset, ingest, run

pytestmark = pytest.mark.django_db

OLD, NEW = "postgres://db:5432", "postgresql://db"


def test_two_names_in_one_namespace_become_one_dataset_and_part_again():
    ingest(run("w", "load", 0, 1, outputs=["DB.T"]), run("r", "report", 2, 3, ["db.t"]))
    written, initial = version_id("DB.T"), version_id("db.t")

    rule = declare("dataset", "db", "db.t", "db", "DB.T")
    assert set(reads_of("r")) == {"db.t@w"}
    assert dataset_of("DB.T")["name"] == "db.t"
    assert version_id("db.t").rpartition("@")[2] == written.rpartition("@")[2]
    for old_id in (written, initial):
        get("lineage", nodeId=old_id)
    assert [alias["id"] for alias in get("aliases")["aliases"]] == [rule]
    assert declare("dataset", "db", "db.t", "db", "DB.T", status=200) == rule

    undo(rule)
    assert set(reads_of("r")) == {"db.t@initial"}
    assert version_names("DB.T") == ["DB.T@w"]
    undo(rule, status=404)
    assert list(models.AuditEntry.objects.order_by("id").values_list("action", "subject")) == [
        ("add dataset rule", "DB.T in db is db.t in db"),
        ("undo dataset rule", "DB.T in db is db.t in db"),
    ]


def test_a_run_that_wrote_both_names_has_one_version_and_then_two_again():
    ingest(run("w", "load", 0, 1, outputs=["a", "b"]))
    rule = declare("dataset", "db", "a", "db", "b")
    assert version_names("b") == ["a@w"]
    undo(rule)
    assert version_names("a") + version_names("b") == ["a@w", "b@w"]


def test_a_namespace_rule_holds_for_later_names_and_for_column_lineage():
    declare("namespace", NEW, "", OLD)
    mapping = {"fields": {"x": {"inputFields": [{"namespace": OLD, "name": "only_new", "field": "x"}]}}}
    ingest(
        run("w", "load", 0, 1, outputs=[dataset("t", OLD), dataset("only_new", NEW, columns=["x"])]),
        run("r", "report", 2, 3, [dataset("t", NEW)], [dataset("out", columns=["x"], columnLineage=mapping)]),
    )
    assert set(reads_of("r")) == {"t@w"}
    assert dataset_of("t", OLD)["namespace"] == NEW
    columns = get("column-lineage", nodeId="datasetField:db:out:x")["graph"]
    assert f"datasetField:{NEW}:only_new:x" in {node["id"] for node in columns}


def test_a_cut_holds_when_the_symlink_is_sent_again_and_can_be_undone():
    def linked(run_id, minute):
        return run(run_id, "load", minute, minute + 1, outputs=[dataset("path", "s3://b", link=("db", "t", "TABLE"))])

    ingest(linked("w1", 0), run("r", "report", 8, 9, ["t"]))
    assert get("aliases/preview", **body("cut", "db", "t", "s3://b", "path"))["datasetsAfter"] == 2
    rule = declare("cut", "db", "t", "s3://b", "path")
    assert declare("cut", "s3://b", "path", "db", "t", status=200) == rule
    ingest(linked("w2", 4))
    assert set(reads_of("r")) == {"t@initial"}
    assert version_names("path", "s3://b") == ["path@w1", "path@w2"]
    undo(rule)
    assert set(reads_of("r")) == {"t@w2"}


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        (("table", "db", "a"), "is none of"),
        (("dataset", "db", "a", "db"), "needs its other name"),
        (("dataset", "db", "a", "db", "a"), "the same dataset"),
        (("dataset", "db", ["a"], "db", "b"), "must be a string"),
        (("dataset", "db", "a" * 5000, "db", "b"), "longer than"),
        (("namespace", "db", "a", "lake"), "takes no name"),
        (("cut", "db", "a", "db", "b"), "joins nothing"),
        (("pattern", "db", "events"), "a part that varies"),
        (("pattern", "db", "dt=*"), "must start with"),
        (("pattern", "db", "events/{week}"), "'{week}' has no meaning"),
        (("pattern", "db", "events/*-*"), "only one *"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(parts, cause):
    assert cause in declare(*parts, status=400)
    assert get("aliases")["aliases"] == []


def test_a_pair_cannot_be_declared_both_ways_round():
    declare("namespace", NEW, "", OLD)
    assert "the other way round" in declare("namespace", OLD, "", NEW, status=400)


def test_a_rule_needs_the_admin_role_for_every_name_that_it_touches(settings):
    ingest(run("w", "load", 0, 1, outputs=["a", "b", dataset("c", link=("secret", "x", "TABLE"))]))
    hidden = declare("dataset", "secret", "y", "secret", "z")
    settings.LINEAGE_AUTH = "required"
    admin, writer = token_client("admin", "db", "lake"), token_client("write", name="writer")

    declare("dataset", "db", "a", "db", "b", client=writer, status=403)
    declare("dataset", "db", "a", "other", "b", client=admin, status=403)
    for parts in (("dataset", "db", "a", "db", "c"), ("namespace", "db", "", "lake")):
        assert "secret" not in declare(*parts, client=admin, status=403)
        assert admin.get(f"{PATH}/preview", body(*parts)).status_code == 403
    rule = declare("dataset", "db", "a", "db", "b", client=admin)
    assert [alias["id"] for alias in admin.get(PATH).json()["aliases"]] == [rule]
    undo(hidden, client=admin, status=404)
    undo(rule, client=writer, status=403)
    undo(rule, client=admin)


def test_a_long_change_is_left_to_a_worker_or_finished_at_once_if_no_broker_answers(monkeypatch, tune):
    ingest(run("w", "load", 0, 1, outputs=["a"]), run("r", "report", 2, 3, ["b"]))
    queued = []
    tune(alias_seconds_in_request=0)
    monkeypatch.setattr(tasks.apply_rules, "delay", lambda: queued.append(tasks.apply_rules))
    rule = declare("dataset", "db", "a", "db", "b")
    assert not get("aliases")["applied"]
    queued.pop()()
    assert get("aliases")["applied"]
    assert set(reads_of("r")) == {"a@w"}

    def refuse():
        raise OperationalError

    monkeypatch.setattr(tasks.apply_rules, "delay", refuse)
    undo(rule)
    assert rule_changes.is_done()
    assert set(reads_of("r")) == {"b@initial"}
