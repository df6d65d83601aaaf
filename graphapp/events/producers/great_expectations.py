"""The OpenLineage action of Great Expectations. It sends its results in a facet of its own."""

from msgspec import Struct

from graphapp.events.facets.assertions import Assertion, Tests, summed_up
from graphapp.events.facets.reading import reads
from graphapp.events.facts import Merged
from graphapp.events.producers.producer import Producer
from graphapp.util.ids import Name

_FACET = "greatExpectations_assertions"


class _Expectation(Struct, rename="camel"):
    success: bool
    expectation_type: str | None = None
    column: str | None = None


class _Expectations(Struct):
    assertions: list[_Expectation] | None = None


@reads(_Expectations)
def _results(facet: _Expectations, namespace: str) -> Tests | None:
    return summed_up(
        [Assertion(one.success, one.expectation_type, column=one.column) for one in facet.assertions or ()]
    )


def _translate_run(merged: Merged, job: Name | None) -> None:
    for known in (*merged.inputs.values(), *merged.outputs.values()):
        if _FACET in known:
            known.setdefault("dataQualityAssertions", known[_FACET])


PRODUCER = Producer(dataset_readers={_FACET: _results}, translate_run=_translate_run)
