"""The OpenAPI schema is complete, and true of a real server's replies."""

import re

import msgspec
import pytest
import requests
import schemathesis
from django.core.management import call_command
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from graphapp.api.urls import urlpatterns
from graphapp.queries.shapes.common import Shape
from tests.support.answers import get
from tests.support.events import STREAMING, at, dataset, dataset_event, event, job_event, run

EXAMPLES = 8  # for each operation
METHODS = ("get", "post", "put", "patch", "delete")
NODES = [
    *("dataset:db:t", "dataset:db:t@latest", "dataset:db:s@latest", "datasetField:db:t:x"),
    *("job:etl:t", "job:etl:t@latest", "run:r2", "run:failed", "run:p"),
]
# Generated names find nothing, so some requests take theirs from the store, and reach the code behind the 404.
REAL_IN_PATH = {"namespace": "db", "name": "t", "id": "r2", "version": "latest", "field": "x"}
REAL_IN_QUERY = {"runId": "r2", "q": "t", "timezone": "Asia/Kolkata"}
NARROWING = {"namespace", "name", "version", "field", "from", "to", "compare", "id"}
REAL_IN_BODY = {"sourceName": "default", "runId": None, "inputs": [{"namespace": "db", "name": "s"}], "outputs": []}


def story():
    mapping = {"fields": {"x": {"inputFields": [{"namespace": "db", "name": "s", "field": "x"}]}}}
    tested = {"assertions": [{"assertion": "not_null", "column": "x", "success": False}]}

    def load(number, columns):
        table = dataset("t", columns=columns, rows=number, label=f"v{number}", columnLineage=mapping)
        return run(
            f"r{number}", "t", 10 * number, 10 * number + 1, ["s"], [table], sql=f"select {number}", parent=("p", "dag")
        )

    return [
        *run("seed", "seed", 0, 1, ["outside"], [dataset("s", columns=["x"], link=("s3://lake", "s", "LOCATION"))]),
        *load(1, ["x"]),
        *load(2, ["x", "y"]),
        *run("check", "check", 30, 31, [dataset("t", dataQualityAssertions=tested)], ["u"]),
        *run("failed", "t", 40, 41, ["s"], ["t"], outcome="FAIL", run_facets={"errorMessage": {"message": "No"}}),
        event("START", "flow", "flow", 50, ["t"], ["topic"], job_facets=STREAMING),
        event("COMPLETE", "undated", "seed", None, [], ["s"]),
        job_event("planned", 60, ["u"], ["w"]),
        dataset_event(70, dataset("gone", lifecycle="DROP")),
        {"eventTime": at(80), "outputs": [dataset("bare")]},
    ]


def test_generating_the_schema_gives_no_warning(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yaml")


@pytest.mark.django_db
def test_every_method_of_every_route_is_described():
    routes = {
        (method, "/api/v1/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", str(route.pattern)).removesuffix("/"))
        for route in urlpatterns
        if route.name not in ("api-schema", "api-docs")
        for method in METHODS
        if hasattr(route.callback.view_class, method)
    }
    described = {
        (method, path): found for path, item in get("schema")["paths"].items() for method, found in item.items()
    }
    assert len(routes) > 60
    assert routes - described.keys() == set()
    assert [route for route, operation in described.items() if not operation.get("summary")] == []


def test_no_two_shapes_share_a_name():
    """The schema would keep one of them, without a warning."""

    def family(shape):
        return {shape}.union(*map(family, shape.__subclasses__()))

    # msgspec gives such shapes, and the Structs within them, longer names.
    _, components = msgspec.json.schema_components(family(Shape))
    assert [name for name, described in components.items() if name != described["title"]] == []


def make_real(case, node):
    case.path_parameters = {name: REAL_IN_PATH.get(name, value) for name, value in (case.path_parameters or {}).items()}
    if "/jobs/{name}" in case.path:
        case.path_parameters["namespace"] = "etl"
    known = {parameter.name: parameter for parameter in case.operation.query}
    query = {name: value for name, value in (case.query or {}).items() if name in known and name not in NARROWING}
    named = REAL_IN_QUERY | {"to" if case.path.endswith("/diff") else "nodeId": node}
    case.query = query | {name: value for name, value in named.items() if name in known}
    if isinstance(case.body, dict):
        case.body = {name: REAL_IN_BODY.get(name, value) for name, value in case.body.items()}


@pytest.mark.fuzz
def test_no_request_gets_a_server_error_or_a_reply_that_departs_from_the_schema(server):
    server.post_events(story())
    schema = schemathesis.openapi.from_url(f"{server.url}/api/v1/schema")
    operations = [found.ok() for found in schema.get_all_operations()]
    answered, failures = set(), {}

    def exercise(operation, session):
        cases = st.one_of(operation.as_strategy(mode) for mode in GenerationMode)

        @settings(
            max_examples=EXAMPLES,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(cases, st.sampled_from([*NODES, None, None, None]))
        def ask(case, node):
            if node:
                make_real(case, node)
            reply = case.call(session=session, allow_redirects=False, timeout=60)
            checks = [not_a_server_error, status_code_conformance]
            # OpenAPI can say only in words that a body is either JSON or empty, as two of Marquez's are.
            if reply.content or "empty" not in str(operation.definition.raw):
                checks += [content_type_conformance, response_schema_conformance]
            try:
                case.validate_response(reply, checks=checks)
            except schemathesis.errors.FailureGroup as failed:
                failures.setdefault(operation.label, failed.message[:2000])
            if reply.status_code < 300:
                answered.add(operation.label)

        ask()

    with requests.Session() as session:
        for operation in sorted(operations, key=lambda operation: METHODS.index(operation.method.lower())):
            exercise(operation, session)
    assert not failures, "\n\n".join(failures.values())
    assert len(answered) > 0.7 * len(operations), {one.label for one in operations} - answered
