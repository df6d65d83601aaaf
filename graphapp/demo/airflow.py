"""What Airflow reports as it runs a DAG."""

from datetime import UTC, datetime, timedelta
from urllib.parse import quote

from graphapp.demo import facets, warehouse
from graphapp.demo.dags import AIRFLOW_NAMESPACE, TRIES, Dag, Failure, Task
from graphapp.demo.engines import plan_overwrite, run_dbt, run_spark
from graphapp.demo.facets import Json, Producer
from graphapp.demo.tables import PARTITION_COLUMN, Table
from graphapp.demo.timeline import Night, Run, Timeline

AIRFLOW = Producer("https://github.com/apache/airflow/tree/providers-openlineage/2.20.3", "AIRFLOW", "Airflow", "3.3.2")
_OPERATORS = {"sql": "SQLExecuteQueryOperator", "spark": "SparkSubmitOperator", "dbt": "BashOperator"}
_RETRY_DELAY_SECONDS = 300
_FRAMES = (
    ("airflow/sdk/execution_time/task_runner.py", 1112, "run", "result = _execute_task(context, ti, log)"),
    ("airflow/providers/common/sql/operators/sql.py", 318, "execute", "output = hook.run("),
    ("redshift_connector/cursor.py", 248, "execute", "self._c.execute(self, operation, args)"),
)


def run_dag(timeline: Timeline, dag: Dag, night: Night, run_type: str = "scheduled") -> None:
    start = datetime.combine(night.logical_date, dag.starts, UTC)
    interval = {"nominalStartTime": start.isoformat(), "nominalEndTime": (start + timedelta(days=1)).isoformat()}
    details = {
        "dag": {"dag_id": dag.name, "owner": dag.owner, "fileloc": f"/opt/airflow/dags/{dag.name}.py"},
        "dagRun": {
            "run_id": f"{run_type}__{start.isoformat()}",
            "run_type": run_type,
            "logical_date": start.isoformat(),
        },
    }
    timeline.wait(2)
    run = timeline.new_run(AIRFLOW, AIRFLOW_NAMESPACE, dag.name, "DAG")
    run.facets = {"nominalTime": interval, "airflowDagRun": details}
    run.job_facets = facets.described(dag.description, dag.owner)
    timeline.emit(run, "START")
    succeeded = all(
        any(_try_task(timeline, task, run, night, number) for number in range(1, TRIES + 1)) for task in dag.tasks
    )
    timeline.wait(1)
    if not succeeded:
        run.facets["errorMessage"] = {"message": "task_failure", "programmingLanguage": "python"}
    timeline.emit(run, "COMPLETE" if succeeded else "FAIL")


def _try_task(timeline: Timeline, task: Task, dag_run: Run, night: Night, try_number: int) -> bool:
    timeline.wait(3 if try_number == 1 else _RETRY_DELAY_SECONDS)
    run = timeline.new_run(AIRFLOW, AIRFLOW_NAMESPACE, f"{dag_run.name}.{task.name}", "TASK", dag_run)
    run.facets = {"nominalTime": dag_run.facets["nominalTime"], "airflow": _task_details(task, dag_run, try_number)}
    run.job_facets = dict(dag_run.job_facets)
    table = task.tables[0]
    if task.engine == "sql":
        run.job_facets["sql"] = {"query": _statement(table, night), "dialect": "redshift"}
        plan_overwrite(run, table, night)
    timeline.emit(run, "START")
    if task.failure and task.failure.day == night.day and try_number <= task.failure.tries:
        timeline.wait(task.seconds / 3)
        run.facets["errorMessage"] = _error(task.failure)
        timeline.emit(run, "FAIL")
        return False
    if task.engine == "sql":
        timeline.wait(task.seconds)
        run.outputs[0]["outputFacets"]["outputStatistics"] = {"rowCount": timeline.row_count(table, night)}
    else:
        timeline.wait(12)
        (run_spark if task.engine == "spark" else run_dbt)(timeline, task, run, night)
        timeline.wait(2)
    timeline.emit(run, "COMPLETE")
    return True


def _task_details(task: Task, dag_run: Run, try_number: int) -> Json:
    details = dag_run.facets["airflowDagRun"]
    path = f"dags/{dag_run.name}/runs/{quote(details['dagRun']['run_id'])}/tasks/{task.name}"
    return {
        **details,
        "task": {"task_id": task.name, "operator_class": _OPERATORS[task.engine], "retries": TRIES - 1},
        "taskInstance": {
            "try_number": try_number,
            "log_url": f"https://airflow.larkspur.example/{path}?try_number={try_number}",
        },
    }


def _statement(table: Table, night: Night) -> str:
    select = table.select(*night)
    if table.system is warehouse.EXPORTS:
        target = f"{table.system.namespace}/{table.name}/"
        return f"unload ($$\n{select}\n$$)\nto '{target}'\niam_role default csv header cleanpath"
    partition = f" where {PARTITION_COLUMN} = date '{night.logical_date}'" if table.is_partitioned else ""
    return f"delete from {table.sql_name}{partition};\ninsert into {table.sql_name}\n{select}"


def _error(failure: Failure) -> Json:
    frames = "".join(
        f'  File "/opt/airflow/lib/python3.12/site-packages/{file}", line {line}, in {function}\n    {code}\n'
        for file, line, function, code in _FRAMES
    )
    trace = f"Traceback (most recent call last):\n{frames}{failure.exception}: {failure.message}\n"
    return {"message": failure.message, "programmingLanguage": "python", "stackTrace": trace}
