"""The facets that give the results of data quality tests."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import Struct, field

from graphapp.events.content import Content, content_of
from graphapp.events.facets.reading import reads


class Assertion(Struct):
    success: bool
    assertion: str | None = None
    name: str | None = None
    column: str | None = None
    severity: str | None = None
    expected: Any = None
    actual: Any = None


class Tests(NamedTuple):
    content: Content  # the assertions
    failed: bool
    assertions: Sequence[Assertion]
    client: str  # the facet's `_producer`


def summed_up(assertions: Sequence[Assertion], client: str = "") -> Tests | None:
    failed = not all(assertion.success for assertion in assertions)
    return Tests(content_of(assertions), failed, assertions, client) if assertions else None


class _Assertions(Struct):
    assertions: list[Assertion] | None = None
    client: Any = field(default="", name="_producer")


@reads(_Assertions)
def dataset_tests(facet: _Assertions, namespace: str) -> Tests | None:
    return summed_up(facet.assertions or (), str(facet.client))


class _Execution(Struct):
    name: str
    status: str
    type: str | None = None
    severity: str | None = None
    expected: Any = None
    actual: Any = None


class _Executions(Struct):
    tests: list[_Execution] | None = None


@reads(_Executions, repeats=False)
def run_tests(facet: _Executions, namespace: str) -> list[Assertion]:
    """A test that was skipped has no result."""
    return [
        Assertion(status.startswith("pass"), test.type, test.name, None, test.severity, test.expected, test.actual)
        for test in facet.tests or ()
        if not (status := test.status.lower()).startswith("skip")
    ]
