"""Generated histories, held against the rules worked out by brute force."""

import pytest
from hypothesis import assume, given, settings

from graphapp import models
from graphapp.lineage.graph.build import build_graph, build_outline
from graphapp.lineage.graph.model import DatasetNode, Question
from graphapp.lineage.node_ids import Focus
from graphapp.store.datasets.readers import Readers, WhichReads
from graphapp.store.datasets.versions import page_of_versions
from tests.support.core import History, Read, bind, resolve
from tests.support.events import STREAMING, ingest, run
from tests.support.histories import histories
from tests.support.invariant import scratch_store, seeded

pytestmark = pytest.mark.django_db


def everything(history):
    """Every listed version by dataset, oldest first, and every read."""
    datasets = set(history.datasets(models.Dataset.objects.values_list("id", flat=True)).values())
    versions = {dataset: page_of_versions(history, dataset, 1000, 0)[0][::-1] for dataset in datasets}
    accesses = history.accesses(models.Run.objects.values_list("id", flat=True))
    return versions, [access for found in accesses.values() for access in found if not access.writes]


def by_the_table(read, versions):
    others = [version for version in versions if version.time is not None and version.run_row != read.run_row]
    landed = [version for version in others if read.time < version.time <= read.until]
    if read.label:
        labelled = [version for version in others if version.label == read.label]
        by_the_end = [version for version in labelled if version.time <= read.until]
        return (by_the_end[-1] if by_the_end else labelled[0]), "reported", 1
    if before := [version for version in others if version.time <= read.time]:
        return before[-1], "inferred", 0.5 if landed else 0.9
    return (landed[0], "inferred", 0.5) if landed else (versions[0], "inferred", 0.9)


def by_partition(read, versions):
    bound = {}
    for partition in (None if read.label else read.partitions) or [None]:
        holding = [
            version for version in versions if not (partition and version.partitions) or partition in version.partitions
        ]
        version, provenance, confidence = by_the_table(read, holding)
        bound[version] = min(bound.get(version, (1, "reported")), (confidence, provenance))
    return bound


@settings(seeded, max_examples=100)
@given(histories())
def test_reads_bind_by_the_table_and_readers_are_its_reverse(events):
    with scratch_store():
        ingest(events)
        history = History()
        versions, reads = everything(history)
        # A stream that reads a dataset, and made an undated version of it, counts among that version's readers.
        assume(
            not any(
                (one.time, one.run_row) == (0, read.run_row)
                for read in reads
                for one in versions[read.dataset]
                if one.is_stream
            )
        )
        expected = [by_partition(read, versions[read.dataset]) for read in reads]
        bindings = bind(history, [Read.of(read) for read in reads])
        assert [
            {version: (edge.confidence, edge.provenance) for version, edge, _ in some} for some in bindings
        ] == expected

        listed = [version for found in versions.values() for version in found]
        readers = {version: set() for version in listed}
        for read, bound in zip(reads, expected, strict=True):
            for version in bound:
                readers[version].add(read.run_row)
        found = Readers(history, listed, only=WhichReads.ALL).newest(1000)
        assert [{reading.run_row for reading in some} for some in found] == list(readers.values())
        assert all(runs for version, runs in readers.items() if version.time is None)


@settings(seeded, max_examples=40)
@given(histories(shared_run_ids=False))
def test_each_version_graph_lies_within_the_outline(events):
    with scratch_store():
        ingest(events)
        history = History()
        for dataset, versions in everything(history)[0].items():
            outline = build_outline(history, Focus(dataset=dataset), Question()).digraph
            for version in versions:
                graph = build_graph(history, Focus(dataset=dataset, version=version), Question())
                plain = {node.id: plain_id(node) for node in graph.nodes()}
                assert all(outline.has_edge(plain[origin], plain[end]) for origin, end, _ in graph.edges())


def plain_id(node):
    return node.dataset.id if isinstance(node, DatasetNode) else node.runs[0].job.id


def test_the_maker_of_the_first_version_is_among_the_readers_of_what_landed_while_it_ran():
    ingest(run("s", "loop", 0, 9, ["t"], ["t"], job_facets=STREAMING))
    ingest(run("b", "load", 3, 4, [], ["t"]))
    history = History()
    version = resolve(history, "dataset:db:t@latest").version
    (found,) = Readers(history, [version], only=WhichReads.ALL).newest(9)
    assert [reading.run_id for reading in found] == ["s"]
