"""dbt, from its artifacts (the default) and from its structured logs."""

import re
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from graphapp.events.event import DELETED, Event, Kind, Mention
from graphapp.events.facets.assertions import Assertion, Tests, summed_up
from graphapp.events.facets.columns import mark_untyped_schema_partial
from graphapp.events.facets.reading import reads
from graphapp.events.facts import Exposure, Known, Merged, Write, add_implied_inputs, fact, note_part_of_parent
from graphapp.events.producers.producer import Producer
from graphapp.events.sql.table_names import TableNames
from graphapp.util.ids import Name, name_of

_PASS_DATA_ON = frozenset({"view", "ephemeral", "dynamic_table"})
_REFRESH_MATERIALIZED_VIEWS = ("bigquery", "snowflake", "clickhouse", "redshift", "databricks")  # by themselves
_WRITES = {
    **dict.fromkeys(("table", "seed", "external", "materialized_view"), Write.REPLACES),
    **dict.fromkeys(("snapshot", "streaming_table"), Write.ADDS),
    # A test names the table of its failing rows, which exists only with `store_failures`, and which nothing reads.
    **dict.fromkeys(("test", "unit"), Write.NOTHING),
}
_PARTITION_STRATEGIES = ("insert_overwrite", "microbatch", "replace_where")
_BUILD_SUFFIX = re.compile(r"\.build(?:\.run|(\.test|\.snapshot))$")
_CLIENT_VERSION = re.compile(r"/tree/(\d{1,4})\.(\d{1,4})\.")
_FIRST_TO_COUNT_FAILURES = (1, 47)


class _Incremental(Struct):
    strategy: str | None = None
    full_refresh: bool | None = None


class _Config(Struct):
    materialized: str | None = None
    incremental: _Incremental | None = None


class _ModelFacet(_Config):
    config: _Config | None = None


class _Model(NamedTuple):
    materialized: str
    strategy: str | None
    full_refresh: bool | None  # overrules the command's flag, either way


@reads(_ModelFacet, repeats=False)
def _model(facet: _ModelFacet, namespace: str) -> _Model | None:
    config = facet.config if facet.config and facet.config.materialized else facet
    incremental = config.incremental or _Incremental()
    return _Model(config.materialized, incremental.strategy, incremental.full_refresh) if config.materialized else None


class _Invocation(Struct):
    full_refresh: bool | None = None


@reads(_Invocation, repeats=False)
def _is_full_refresh(facet: _Invocation, namespace: str) -> bool | None:
    return facet.full_refresh


class _Owner(Struct):
    name: str | None = None
    email: str | None = None


class _SentExposure(Struct):
    name: str
    unique_id: str | None = None
    type: str | None = None
    url: str | None = None
    owner: _Owner | str | None = None


class _Exposures(Struct):
    exposures: list[_SentExposure] | None = None


@reads(_Exposures, repeats=False)
def _exposures(facet: _Exposures, namespace: str) -> tuple[Exposure, ...]:
    def exposure(sent: _SentExposure) -> Exposure:
        owner = (sent.owner.name or sent.owner.email) if isinstance(sent.owner, _Owner) else sent.owner
        return Exposure(sent.unique_id or sent.name, sent.name, sent.type, sent.url, (owner,) if owner else ())

    return tuple(map(exposure, facet.exposures or ()))


def _node_type(job: Known) -> str | None:
    job_type = fact(job, "jobType")
    return job_type.job_type if job_type and job_type.integration == "DBT" else None


def _translate_event(event: Event) -> None:
    for output in event.outputs:
        if "dbt_model" in output.known:
            output.known = output.known | {"is_view": _passes_data_on(output)}
    node_type = _node_type(event.job_known)
    if node_type is None or event.job is None:
        return
    if node_type == "SQL":
        note_part_of_parent(event)
    elif node_type != "JOB" and event.kind == Kind.ABORT:
        event.run_known = event.run_known | {"skipped": True}
    if build := _BUILD_SUFFIX.search(event.job.name):
        # `dbt build` names a node's job differently from `dbt run`, `dbt test` and `dbt snapshot`.
        name = event.job.name[: build.start()] + (build[1] or "")
        event.job_known = event.job_known | {"sameJob": name_of(event.job.namespace, name)}
    if node_type in ("MODEL", "SNAPSHOT"):
        _add_inputs_from_sql(event)
    elif node_type == "TEST" and event.outputs:
        event.job_known = event.job_known | {"namedOnly": tuple(output.name for output in event.outputs)}


def _passes_data_on(output: Mention) -> bool:
    model = output.known["dbt_model"]
    if model is DELETED:
        return False
    refreshed = output.name.namespace.startswith(_REFRESH_MATERIALIZED_VIEWS)
    return model.materialized in _PASS_DATA_ON or (model.materialized == "materialized_view" and refreshed)


def _add_inputs_from_sql(event: Event) -> None:
    """The default mode leaves out seeds, snapshots, and whatever an ephemeral model reads. The SQL has them all."""
    script = fact(event.job_known, "sql")
    if not script or len(event.outputs) != 1:
        return
    model = event.outputs[0].name
    named = TableNames((mention.name, mention.known) for mention in (*event.inputs, *event.outputs))
    # dbt writes each ref and source in full, as it names the model's own table.
    tables = {read.table for read in script.all_reads if read.table.count(".") == model.name.count(".") > 0}
    add_implied_inputs(event, {name_of(model.namespace, table) for table in tables if not named.candidates(table)})


def _translate_run(merged: Merged, job: Name | None) -> None:
    node_type = _node_type(merged.job)
    for known in (*merged.inputs.values(), *merged.outputs.values()):
        if model := known.get("dbt_model"):
            known["materialized"] = model.materialized
        if exposures := known.get("dbt_exposures"):
            known["exposures"] = exposures
        if node_type:
            # Without `dbt docs generate`, a schema lists only the columns that someone documented.
            mark_untyped_schema_partial(known)
    for known in merged.outputs.values():
        if write := _write(known.get("dbt_model"), node_type, merged.run.get("dbt_run")):
            known["write"] = write
    if node_type == "TEST":
        _keep_real_results(merged)
    if node_type and (tags := tuple(tag for tag in merged.run.get("tags", ()) if tag.source in ("DBT", "DBT_META"))):
        merged.job["tags"] = (*merged.job.get("tags", ()), *tags)


def _write(model: _Model | None, node_type: str | None, command_refreshes: bool | None) -> Write | None:
    if model is None:  # as before the `dbt_model` facet
        return _WRITES.get((node_type or "").lower())
    if model.materialized != "incremental":
        return _WRITES.get(model.materialized)
    if command_refreshes if model.full_refresh is None else model.full_refresh:
        return Write.REPLACES
    return Write.REPLACES_PART if model.strategy in _PARTITION_STRATEGIES else Write.ADDS


def _keep_real_results(merged: Merged) -> None:
    """dbt reports a test that it skipped as one that failed, but with no count of the failing rows."""
    skipped = merged.run.get("skipped", False)
    had_results = kept_results = False
    for known in merged.inputs.values():
        if tests := known.pop("dataQualityAssertions", None):
            had_results = True
            if not skipped and (real := summed_up(_that_ran(tests))):
                known["dataQualityAssertions"], kept_results = real, True
    if singular := merged.run.pop("test", None):
        # Named as in the results of the model that it tests, so that the two reports are of one test.
        ran = [
            replace(test, name=(name := test.name.rpartition(".")[2]), assertion=name)
            for test in singular
            if test.success or test.actual is not None
        ]
        had_results = True
        if ran and not skipped:
            merged.run["test"], kept_results = ran, True
    # The structured logs give an error message for a test that broke, and ABORT for one that was skipped.
    if had_results and not kept_results and "errorMessage" not in merged.run:
        merged.run["skipped"] = True


def _that_ran(tests: Tests) -> list[Assertion]:
    version = _CLIENT_VERSION.search(tests.client)
    counts = (version and (int(version[1]), int(version[2])) >= _FIRST_TO_COUNT_FAILURES) or any(
        test.actual is not None for test in tests.assertions
    )
    return [test for test in tests.assertions if test.success or test.actual is not None or not counts]


PRODUCER = Producer(
    integrations=("DBT",),
    lists_its_tables=True,
    run_readers={"dbt_run": _is_full_refresh},
    dataset_readers={"dbt_model": _model, "dbt_exposures": _exposures},
    translate_event=_translate_event,
    translate_run=_translate_run,
)
