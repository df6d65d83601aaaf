"""Apply the habits of whichever producers an event or a run shows signs of, and read its SQL."""

from collections.abc import Iterable
from functools import lru_cache

from graphapp.events.event import Event
from graphapp.events.facts import Known, Merged, fact
from graphapp.events.producers import airflow, dbt, flink, great_expectations, hive, iceberg, spark, trino
from graphapp.events.producers.producer import Producer
from graphapp.events.run_tests import attach_run_tests
from graphapp.events.sql.flows import note_flows
from graphapp.events.sql.unlisted_tables import add_unlisted_tables
from graphapp.events.sql.writes import note_lifecycles, note_writes
from graphapp.events.write_modes import settle_write
from graphapp.util.ids import Name

# A later one overrules an earlier one: Iceberg's commit report knows better than Spark's plan.
PRODUCERS = [module.PRODUCER for module in (airflow, dbt, flink, great_expectations, hive, spark, trino, iceberg)]

_OWN_FACETS = frozenset(name for producer in PRODUCERS for name in (*producer.run_readers, *producer.dataset_readers))


def translate_event(event: Event) -> None:
    datasets = [mention.known for mention in event.inputs + event.outputs]
    producers = _producers_of(event.job_known, event.run_known, datasets)
    for producer in producers:
        if producer.translate_event:
            producer.translate_event(event)
    if script := fact(event.job_known, "sql"):
        if not any(producer.lists_its_tables for producer in producers):
            add_unlisted_tables(script, event)
        if event.outputs:
            note_lifecycles(script, event)


def translate_run(merged: Merged, job: Name | None) -> None:
    if merged.outputs and (script := merged.job.get("sql")):
        note_writes(script, merged.outputs)
        note_flows(script, merged)
    for producer in _producers_of(merged.job, merged.run, (*merged.inputs.values(), *merged.outputs.values())):
        if producer.translate_run:
            producer.translate_run(merged, job)
    if "test" in merged.run:
        attach_run_tests(merged)
    for output in merged.outputs.values():
        settle_write(output, merged.job)


def _producers_of(job: Known, run: Known, datasets: Iterable[Known]) -> tuple[Producer, ...]:
    job_type = fact(job, "jobType")
    facets = _OWN_FACETS.intersection(set(run).union(*datasets))
    return _matching(job_type.integration if job_type else None, facets) if job_type or facets else ()


@lru_cache(maxsize=256)
def _matching(integration: str | None, facets: frozenset[str]) -> tuple[Producer, ...]:
    return tuple(
        producer
        for producer in PRODUCERS
        if (integration or "").upper() in producer.integrations
        or not facets.isdisjoint((*producer.run_readers, *producer.dataset_readers))
    )
