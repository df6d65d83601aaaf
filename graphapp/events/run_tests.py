"""Put the results in a run's `test` facet on the datasets that were tested."""

from graphapp.events.facets.assertions import summed_up
from graphapp.events.facts import Merged


def attach_run_tests(merged: Merged) -> None:
    """They are about the run's inputs, else its outputs. Datasets that have results of their own say it better."""
    tested = [known for known in merged.inputs.values() if not known.get("implied")] or [*merged.outputs.values()]
    results = summed_up(merged.run["test"])
    if results and not any("dataQualityAssertions" in known for known in tested):
        for known in tested:
            known["dataQualityAssertions"] = results
