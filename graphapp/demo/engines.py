"""What Spark, dbt and Flink report as they work."""

from datetime import datetime, timedelta

from graphapp.demo import facets, lake, story, warehouse
from graphapp.demo.dags import Task
from graphapp.demo.facets import Json, Producer
from graphapp.demo.tables import Table, Test
from graphapp.demo.timeline import Night, Run, Timeline

_INTEGRATIONS = "https://github.com/OpenLineage/OpenLineage/tree/1.54.0/integration"
SPARK = Producer(f"{_INTEGRATIONS}/spark", "SPARK", "spark", "3.5.6", in_java=True)
FLINK = Producer(f"{_INTEGRATIONS}/flink", "FLINK", "flink", "2.0.0", in_java=True)
DBT = Producer(f"{_INTEGRATIONS}/dbt", "DBT", "dbt", "1.11.16")
_DBT_PROJECT = "larkspur"
_DBT_NAMESPACE = "larkspur-dbt"
_SPARK_NAMESPACE = "larkspur-spark"
_BYTES_PER_VALUE = 6
_SMALLEST_SNAPSHOT_ID = 2**60  # Far above 2**53, where a browser's numbers stop being exact.


def plan_overwrite(run: Run, table: Table, night: Night) -> None:
    """Give a run the datasets of replacing `table`, or the night's partition of it."""
    run.inputs = [
        facets.dataset(source.table, night.day)
        | {"inputFacets": facets.subset(source.table, "inputCondition", night.logical_date)}
        for source in table.sources_on(night.day)
    ]
    output = facets.written_dataset(table, night.day)
    output["facets"]["lifecycleStateChange"] = {"lifecycleStateChange": "OVERWRITE"}
    output["outputFacets"] = facets.subset(table, "outputCondition", night.logical_date)
    run.outputs = [output]


def run_spark(timeline: Timeline, task: Task, parent: Run, night: Night) -> None:
    application = timeline.new_run(SPARK, _SPARK_NAMESPACE, task.name, "APPLICATION", parent)
    application.facets["spark_properties"] = {"properties": {"spark.master": "yarn", "spark.app.name": task.name}}
    timeline.emit(application, "START")
    for table in task.tables:
        timeline.wait(8)
        action = "overwrite_partitions_dynamic" if table.is_partitioned else "overwrite_by_expression"
        name = f"{task.name}.{action}.{table.name.replace('.', '_')}"
        run = timeline.new_run(SPARK, _SPARK_NAMESPACE, name, "SQL_JOB", application)
        query = f"insert overwrite {table.sql_name}\n{table.select(*night)}"
        run.job_facets["sql"] = {"query": query, "dialect": "spark"}
        plan_overwrite(run, table, night)
        [output] = run.outputs
        for source, read in zip(table.sources_on(night.day), run.inputs, strict=True):
            if source.table.system is lake.LAKE:
                read["facets"]["version"] = {"datasetVersion": timeline.snapshots[source.table]}
        _name_by_path(run)
        timeline.emit(run, "START")
        timeline.wait(task.seconds)
        timeline.snapshots[table] = str(timeline.dice.randrange(_SMALLEST_SNAPSHOT_ID, 2**63))
        output["facets"]["version"] = {"datasetVersion": timeline.snapshots[table]}
        rows = timeline.row_count(table, night)
        size = rows * len(table.columns_on(night.day)) * _BYTES_PER_VALUE
        output["outputFacets"]["outputStatistics"] = {"rowCount": rows, "size": size}
        timeline.emit(run, "COMPLETE")
    timeline.wait(3)
    timeline.emit(application, "COMPLETE")


def run_dbt(timeline: Timeline, task: Task, parent: Run, night: Night) -> None:
    invocation = timeline.new_run(DBT, _DBT_NAMESPACE, f"dbt-run-{_DBT_PROJECT}", "JOB", parent)
    invocation.facets["dbt_run"] = {"invocation_id": invocation.id, "project_name": _DBT_PROJECT}
    invocation.facets["dbt_run"] |= {"full_refresh": True} if task.full_refresh else {}
    timeline.emit(invocation, "START")
    for model in task.tables:
        timeline.wait(1)
        run = _dbt_node(timeline, model, invocation, "MODEL", "run")
        run.job_facets["sql"] = {"query": model.select(*night), "dialect": "redshift"}
        run.inputs = [_as_model(facets.dataset(s.table, night.day), s.table) for s in model.sources_on(night.day)]
        run.outputs = [_as_model(facets.written_dataset(model, night.day), model)]
        timeline.last_started[model] = timeline.now
        timeline.emit(run, "START")
        timeline.wait(2 if model.materialized == "view" else task.seconds)
        if model.rows and not (task.full_refresh and model.materialized == "incremental"):
            run.outputs[0]["outputFacets"] = {"outputStatistics": {"rowCount": timeline.row_count(model, night)}}
        timeline.emit(run, "COMPLETE")
        if model.tests:
            _test_model(timeline, model, invocation, night)
    timeline.wait(2)
    timeline.emit(invocation, "COMPLETE")


def run_flink(timeline: Timeline, until: datetime) -> None:
    """One run that never ends, with a heartbeat every hour."""
    topic = lake.SESSIONS
    run = timeline.new_run(FLINK, "larkspur-flink", "sessionize_clicks", "JOB")
    run.processing = "STREAMING"
    query = f"insert into {topic.sql_name}\n{topic.select(story.FIRST_DAY, until.date())}"
    run.job_facets = {"sql": {"query": query}, **facets.described("Groups clicks into visits.", topic.owner)}
    run.inputs = [facets.dataset(source.table, story.FIRST_DAY) for source in topic.sources]
    run.outputs = [facets.written_dataset(topic, story.FIRST_DAY)]
    timeline.emit(run, "START")
    started = timeline.now
    while timeline.now + timedelta(hours=1) < until:
        timeline.now += timedelta(hours=1)
        checkpoints = (timeline.now - started) // timedelta(minutes=1)
        run.facets["checkpoints"] = {"completed": checkpoints, "failed": 0, "total": checkpoints}
        timeline.emit(run, "RUNNING")


def _name_by_path(run: Run) -> None:
    """Spark names a lake table by its path, and links to the name by which the warehouse reads it."""
    lineage = run.outputs[0]["facets"]["columnLineage"]
    fields = [field for column in lineage["fields"].values() for field in column["inputFields"]] + lineage["dataset"]
    for named in (*run.inputs, *run.outputs, *fields):
        if named["namespace"] != lake.LAKE.namespace:
            continue
        if "facets" in named:
            named["facets"] |= {
                "symlinks": {
                    "identifiers": [{"namespace": named["namespace"], "name": named["name"], "type": "TABLE"}]
                },
                "dataSource": {"name": lake.LAKE_BUCKET, "uri": lake.LAKE_BUCKET},
                "storage": {"storageLayer": "iceberg", "fileFormat": "parquet"},
            }
        named.update(namespace=lake.LAKE_BUCKET, name=f"warehouse/{named['name'].replace('.', '.db/')}")


def _dbt_node(timeline: Timeline, model: Table, invocation: Run, job_type: str, step: str) -> Run:
    schema = model.name.partition(".")[0]
    name = f"{model.system.database}.{schema}.{_DBT_PROJECT}.{model.short_name}.build.{step}"
    run = timeline.new_run(DBT, _DBT_NAMESPACE, name, job_type, invocation)
    run.facets = dict(invocation.facets)
    run.job_facets["dbt_node"] = {
        "unique_id": f"model.{_DBT_PROJECT}.{model.short_name}",
        "original_file_path": f"models/{schema}/{model.short_name}.sql",
    }
    return run


def _as_model(dataset: Json, table: Table) -> Json:
    if table.materialized:
        dataset["facets"]["dbt_model"] = {"config": {"materialized": table.materialized}}
    return dataset


def _test_model(timeline: Timeline, model: Table, invocation: Run, night: Night) -> None:
    timeline.wait(1)
    run = _dbt_node(timeline, model, invocation, "TEST", "test")
    results = {"dataQualityAssertions": {"assertions": [_assertion(model, test, night) for test in model.tests]}}
    run.inputs = [
        {"namespace": model.system.namespace, "name": model.sql_name, "facets": results, "inputFacets": results}
    ]
    timeline.emit(run, "START")
    timeline.wait(6)
    timeline.emit(run, "COMPLETE")


def _assertion(model: Table, test: Test, night: Night) -> Json:
    """dbt reports how many rows break the rule."""
    failing_rows = 14 if test is warehouse.REVENUE_TEST and night.day == story.BAD_LOAD_DAY else 0
    return {
        **test._asdict(),
        "name": f"{test.assertion}_{model.short_name}_{test.column}",
        "success": not failing_rows,
        "expected": "0",
        "actual": str(failing_rows),
    }
