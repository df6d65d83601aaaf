"""The commands that point a producer at this very server."""

import json
import shlex
from dataclasses import dataclass

from django.http import HttpRequest
from django.http.request import split_domain_port

from graphapp.access.identity import login_is_required
from graphapp.queries.links import site_url

SPARK_PACKAGE = "io.openlineage:openlineage-spark_2.12:1.37.0"
SPARK_TOKEN = [f"--conf spark.openlineage.transport.auth.{setting}" for setting in ("type=api_key", "apiKey=TOKEN")]
LOOPBACK_HOSTS = {"localhost", "127.0.0.1", "[::1]"}
FIRST_EVENT = """{
  "eventType": "COMPLETE",
  "eventTime": "2026-01-05T09:00:00Z",
  "run": {"runId": "7c1f0a52-3b64-4d0e-9a57-52e1c8d4b6f3"},
  "job": {"namespace": "example", "name": "summarize_orders"},
  "inputs": [{"namespace": "example", "name": "orders"}],
  "outputs": [{"namespace": "example", "name": "daily_orders"}]
}"""


@dataclass(frozen=True)
class Producer:
    name: str
    summary: str
    commands: str


def producers_context(request: HttpRequest) -> dict[str, object]:
    """For templates/includes/producers.html."""
    # The Python client joins its endpoint to this as a relative URL, so a path prefix needs the final slash.
    root = request.build_absolute_uri(site_url(""))
    origin = f"{request.scheme}://{request.get_host()}"
    endpoint = site_url("api/v1/lineage")
    needs_token = login_is_required(request)
    transport: dict[str, object] = {"type": "http", "url": root}
    if needs_token:
        transport["auth"] = {"type": "api_key", "apiKey": "TOKEN"}
    airflow = [
        "pip install apache-airflow-providers-openlineage",
        f"export AIRFLOW__OPENLINEAGE__TRANSPORT={shlex.quote(json.dumps(transport))}",
        "export AIRFLOW__OPENLINEAGE__NAMESPACE=airflow",
    ]
    spark = [
        f"spark-submit --packages {SPARK_PACKAGE}",
        "--conf spark.extraListeners=io.openlineage.spark.agent.OpenLineageSparkListener",
        "--conf spark.openlineage.transport.type=http",
        f"--conf spark.openlineage.transport.url={shlex.quote(origin)}",
        f"--conf spark.openlineage.transport.endpoint={shlex.quote(endpoint)}",
        *(SPARK_TOKEN if needs_token else []),
        "--conf spark.openlineage.namespace=spark",
        "your_job.py",
    ]
    dbt = ["pip install openlineage-dbt", f"OPENLINEAGE_URL={shlex.quote(root)} OPENLINEAGE_NAMESPACE=dbt dbt-ol build"]
    curl = f"curl {shlex.quote(origin + endpoint)} -H 'Content-Type: application/json' -d '{FIRST_EVENT}'"
    if needs_token:
        dbt.insert(1, "export OPENLINEAGE_API_KEY=TOKEN")
        curl += " -H 'Authorization: Bearer TOKEN'"
    return {
        "needs_token": needs_token,
        "producers": [
            Producer("Airflow", "2.7 or later. Set these for the scheduler and the workers.", "\n".join(airflow)),
            Producer("Spark", "Add the listener. Spark 4 needs the _2.13 package.", " \\\n  ".join(spark)),
            Producer("dbt", "Run dbt-ol wherever you would run dbt.", "\n".join(dbt)),
            Producer("curl", "Post one event by hand, to see a first graph.", curl),
        ],
        "loopback": split_domain_port(request.get_host())[0] in LOOPBACK_HOSTS,
    }
