"""Entities and edges from lineage events."""

from tests.support.core import acting_as
from tests.support.entities import figures, reader
from tests.support.events import dataset, dataset_event, event, ingest, job_event, run
from tests.support.marquez import call


def owned_by(name):
    return {"ownership": {"owners": [{"name": name}]}}


def test_figures_describe_the_runs_that_ended_in_a_window(read):
    ingest(
        run("ok", "j", 0, 2.5, ["in"], ["out"]),
        run("bad", "j", 2, 2.25, ["in"], outcome="FAIL"),
        event("COMPLETE", "no start", "j", 2.75, ["in"]),
        event("START", "lost", "j", 2.5, ["in"]),
        event("RUNNING", "lost", "j", 9),
    )
    reads = read.edges("reads")
    assert {key: figures(row) for key, row in reads.items()} == {
        (0, "etl,j", "db,in"): (0, 0, 0, 0, None),
        (2, "etl,j", "db,in"): (3, 1, 1, 165, 150),
        (9, "etl,j", "db,in"): (0, 0, 0, 0, None),
    }
    assert (reads[2, "etl,j", "db,in"].duration_count, reads[2, "etl,j", "db,in"].provenance) == (2, "attribute")
    assert figures(read.edges("writes", start=120, end=120)[2, "etl,j", "db,out"]) == (1, 0, 0, 150, 150)
    job = read.entities("job")[9, "etl,j"]
    assert (job.entity_id_attrs, job.scope, job.source_tables) == (
        {"namespace": "etl", "name": "j"},
        "etl",
        ["runs:etl"],
    )


def test_parents_dependencies_and_owners(read):
    depends = {
        "upstream": [{"job": {"namespace": "other", "name": "before"}}],
        "downstream": [{"job": {"namespace": "etl", "name": "after"}}],
    }
    facets = {"run_facets": {"jobDependencies": depends}, "job_facets": owned_by("team,a"), "parent": ("p", "dag")}
    ingest(
        run("r", "j", 0, 0.5, [], [dataset("out", **owned_by("bo"))], **facets),
        job_event("static", 1, ["out"], job_facets=owned_by("cy")),
        dataset_event(2, dataset("table", **owned_by("di"))),
    )
    assert set(read.edges()) == {
        (0, "etl,j", "writes", "db,out"),
        (0, "etl,j", "part_of", "etl,dag"),
        (0, "etl,j", "depends_on", "other,before"),
        (0, "etl,after", "depends_on", "etl,j"),
        (0, "team\\,a", "owns", "etl,j"),
        (0, "bo", "owns", "db,out"),
        (1, "etl,static", "reads", "db,out"),
        (1, "cy", "owns", "etl,static"),
        (2, "di", "owns", "db,table"),
    }
    assert list(read.entities("owner")) == [(0, "bo"), (0, "team\\,a"), (1, "cy"), (2, "di")]
    with acting_as(reader("etl")):
        assert set(read.edges(caller=reader("etl"))) == {
            (0, "etl,j", "part_of", "etl,dag"),
            (0, "etl,after", "depends_on", "etl,j"),
            (0, "team\\,a", "owns", "etl,j"),
            (1, "cy", "owns", "etl,static"),
        }
    assert list(read.entities("dataset", caller=reader("db"))) == [(2, "db,table")]


def test_a_run_that_uses_two_names_of_a_dataset_counts_once(read):
    ingest(run("r", "j", 0, 0.5, [dataset("path", "s3", link=("db", "t", "TABLE")), "t"]))
    assert {key: row.request_count for key, row in read.edges().items()} == {(0, "etl,j", "reads", "db,t"): 1}


def test_a_declaration_can_name_paths_into_facets(read):
    spark = {"spark_properties": {"properties": {"spark.master": "yarn"}, "queues": ["etl"]}}
    ingest(
        run("r", "j", 0, 0.5, run_facets=spark, job_facets={"jobType": {"integration": "SPARK"}}), run("s", "j", 1, 2)
    )
    columns = ("spark_properties.properties.spark.master", "run.facets.spark_properties.queues.0")
    declaration = {"entity_type": "queue", "id_columns": columns, "descriptive_columns": ["jobType.integration"]}
    call("POST", "declarations", declaration, status=201)
    assert {key: (row.descriptive, row.source_tables) for key, row in read.entities("queue").items()} == {
        (0, "yarn,etl"): ({"jobType.integration": "SPARK"}, ["runs:etl"])
    }
