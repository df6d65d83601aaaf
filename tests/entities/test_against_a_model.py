"""Derivation against a brute-force model, whatever the order and the batches that spans arrive in."""

import random
from collections import defaultdict
from typing import NamedTuple

import pytest

from graphapp import models
from graphapp.entities import tables
from graphapp.entities.rows import TimeRange
from tests.support.core import LOCAL, Role, join_id, open_history, split_id
from tests.support.entities import reader
from tests.support.spans import CLIENT, CONSUMER, INTERNAL, PRODUCER, SERVER, micros, send, span

SERVICES = [("", "a"), ("", "a,b"), ("", "a\\"), ("n,1", "\\,"), ("n,1", "c"), ("m", "d")]
INSTANCES = ["", "b", ",b", "b\\", "b,b"]
PEERS = ["", "a", "a,b", "\\,", "d", "far\\away,"]


class Sent(NamedTuple):
    trace: int
    number: int
    parent: int | None
    namespace: str
    name: str
    instance: str
    kind: int
    second: int
    seconds: int
    failed: bool
    peer: str

    def built(self):
        resource = {
            "service.namespace": self.namespace,
            "service.name": self.name,
            "service.instance.id": self.instance,
        }
        options = {"trace": self.trace, "seconds": self.seconds, "failed": self.failed}
        return span(
            resource,
            self.kind,
            self.second,
            self.number,
            self.parent,
            attributes={"peer.service": self.peer},
            **options,
        )

    @property
    def service(self):
        return (escaped(self.namespace) + "/" if self.namespace else "") + escaped(self.name)


def escaped(text):
    return "".join("\\" + character if character in ",\\" else character for character in text)


def story(chance):
    spans = []
    for trace in range(1, 25):
        start = chance.choice([0, 59, 60, 119, 3000, 4000])
        for number in range(1, chance.randint(2, 6)):
            sent = Sent(
                *(trace, number, chance.choice([None, 1, 1, 2, 3]), *chance.choice(SERVICES), chance.choice(INSTANCES)),
                chance.choice([INTERNAL, CLIENT, CLIENT, PRODUCER, SERVER, SERVER, CONSUMER]),
                start + (chance.choice([0, 1, 61, -300, -301, 3600, 3601]) if number > 1 else 0),
                *(chance.randint(1, 9), chance.random() < 0.3, chance.choice(PEERS)),
            )
            spans += [sent] * chance.randint(1, 2)
            if chance.random() < 0.2:
                spans.append(sent._replace(seconds=chance.choice([0, 10]), second=sent.second + 60, kind=CLIENT))
    return spans


def model(spans, caller):
    """Each edge by window, with its requests' (seconds, failed), its unmatched count and its confidence."""
    copies = defaultdict(list)
    for one in spans:
        if caller.may(Role.READ, one.namespace or "default", one.name):
            copies[one.trace, one.number].append(one)
    kept = [max(same, key=lambda one: one.seconds) for same in copies.values()]
    known = {one.name: one.service for one in kept}
    edges = defaultdict(lambda: [[], 0, 1])
    for one in kept:
        window = one.second // 60 * 60
        if one.instance:
            edges[window, f"{one.service},{escaped(one.instance)}", "part_of", one.service] = None
        children = [
            child
            for child in kept
            if (child.trace, child.parent) == (one.trace, one.number)
            and one.kind in (CLIENT, PRODUCER)
            and child.kind in (SERVER, CONSUMER)
            and -300 <= child.second - one.second <= 3600
        ]
        for child in children:
            edges[window, one.service, "calls", child.service][0].append((child.seconds, child.failed))
        if one.kind == CLIENT and one.peer and not children:
            edge = edges[window, one.service, "calls", known.get(one.peer, escaped(one.peer))]
            edge[1] += 1
            if one.peer not in known:
                edge[0].append((one.seconds, one.failed))
                edge[2] = 0.5
    return {key: edge for key, edge in edges.items() if key[1] != key[3]}


def summed(edges):
    if edges[0] is None:
        return (None, None, None, None, None, None, 1)
    requests = [request for edge in edges for request in edge[0]]
    durations, errors = [seconds for seconds, _ in requests], sum(failed for _, failed in requests)
    unmatched = sum(edge[1] for edge in edges)
    return len(requests), unmatched, errors, sum(durations), len(durations), max(durations, default=None), edges[0][2]


def measured(row):
    counts = (row.request_count, row.unmatched_count, row.error_count)
    return *counts, row.duration_sum, row.duration_count, row.duration_max, row.confidence


def send_in_any_order(spans, chance):
    waiting = chance.sample(spans, len(spans))
    while waiting:
        size = chance.randint(1, 30)
        send([one.built() for one in waiting[:size]])
        del waiting[:size]


@pytest.mark.parametrize("seed", range(15))
def test_relationships_match_the_model(read, seed):
    chance = random.Random(seed)
    spans = story(chance)
    send_in_any_order(spans, chance)
    for caller in (LOCAL, reader("default", "m")):
        for start, end in ((-600, 9000), (1, 3000)):
            expected = {key: edge for key, edge in model(spans, caller).items() if start <= key[0] <= end}
            rows = read.rows(caller=caller, start=start, end=end)
            assert expected
            assert sorted(
                (((row.observed_at - micros(0)) // 10**6, row.src_id, row.rel_type, row.dst_id), measured(row))
                for row in rows
            ) == sorted((key, summed([edge])) for key, edge in expected.items())
            merged = defaultdict(list)
            for key, edge in expected.items():
                merged[key[1:]].append(edge)
            with open_history() as history:
                graph = tables.snapshot(history, caller, TimeRange(micros(start), micros(end)))
            assert {
                (src.id, row.rel_type, dst.id): measured(row) for src, dst, row in graph.edges(data="relationship")
            } == {key: summed(edges) for key, edges in merged.items()}


@pytest.mark.parametrize("seed", range(3))
def test_copies_that_differ_in_any_way_give_one_answer(read, seed):
    chance = random.Random(seed)
    spans = story(chance)
    spans += [one._replace(**chance.choice([{"peer": "other"}, {"second": 7}, {"instance": "x"}])) for one in spans]
    answers = []
    for _ in range(2):
        models.Span.objects.all().delete()
        send_in_any_order(spans, chance)
        answers.append((read.rows(start=-600), read.entities("service.instance", start=-600)))
    assert answers[0] == answers[1]
    assert models.Span.objects.count() == len({(one.trace, one.number) for one in spans})


def test_an_id_splits_into_what_was_joined():
    chance = random.Random(0)
    for _ in range(500):
        values = ["".join(chance.choices(",\\a\n", k=chance.randint(0, 4))) for _ in range(chance.randint(1, 3))]
        assert split_id(join_id(*values)) == values
