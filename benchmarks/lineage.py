"""Lineage of five hops against the peer. Every cache of answers is cold."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import product
from typing import NamedTuple

import msgspec
import networkx as nx

from benchmarks import workload
from benchmarks.bench import Bench
from benchmarks.client import Client, ColdClient, first_line
from benchmarks.peer import Peer, shared_peer
from benchmarks.table import Row, Target
from graphapp.util.text import plural

HOPS = 5


class Question(NamedTuple):
    table: str
    direction: str
    with_runs: bool
    lean: bool = False

    @property
    def spans_all_days(self) -> bool:
        return self.with_runs and self.table not in workload.jobs()

    def query(self) -> dict[str, object]:
        node = workload.node_id(self.table) + "@latest" * self.with_runs
        detail = {"detail": "lean"} if self.lean else {}
        return {"nodeId": node, "direction": self.direction, "depth": HOPS, "maxNodes": 100_000, **detail}


class Answer(NamedTuple):
    datasets: set[str]
    nodes: int
    milliseconds: float


def question_of(nodes: int, direction: str, with_runs: bool = False) -> Question:
    return Question(workload.table_reaching(nodes, direction, HOPS), direction, with_runs)


def _questions(upstream_nodes: int, downstream_nodes: int) -> list[Question]:
    sizes = ((upstream_nodes, "upstream"), (downstream_nodes, "downstream"))
    questions = [question_of(*size, with_runs) for size in sizes for with_runs in (False, True)]
    # A source's one version is read by the runs of every day. A written table's latest is read by those of one.
    written = workload.table_reaching(downstream_nodes, "downstream", HOPS, layer=1)
    questions.append(Question(written, "downstream", True))
    return [*(question._replace(lean=True) for question in questions), *questions]


def _ask_ours(client: ColdClient, question: Question) -> Answer:
    reply = client.ask("/api/v1/lineage", question.query())
    body = msgspec.json.decode(reply.body)
    if question.lean:
        nodes, graph = body["nodes"], nx.DiGraph(map(tuple, body["edges"]))
        names = {place: node["name"] for place, node in enumerate(nodes) if node["type"] == "DATASET"}
    else:
        nodes = body["graph"]
        names = {node["id"]: node["data"]["name"] for node in nodes if node["type"] == "DATASET"}
        graph = nx.DiGraph((edge["origin"], edge["destination"]) for node in nodes for edge in node["outEdges"])
    # A run comes with all its inputs, also those that the walk did not pass through.
    onward = nx.ancestors if question.direction == "upstream" else nx.descendants
    reached = {found for node, name in names.items() if name == question.table for found in onward(graph, node)}
    return Answer({question.table, *(names[node] for node in reached & names.keys())}, len(nodes), reply.milliseconds)


def _ask_peer(peer: Peer, client: Client, days: range, question: Question) -> Answer:
    since = days[0] if question.spans_all_days else days[-1]  # the narrowest window that holds our runs
    query = {
        "start_node_id": peer.dataset_ids[question.table],
        "direction": question.direction.upper(),
        "depth": 2 * HOPS,  # it counts the steps into and out of a job
        "granularity": "RUN" if question.with_runs else "JOB",
        "since": workload.day_start(since).isoformat(),
    }
    reply = client.get("/v1/datasets/lineage", query)
    nodes = msgspec.json.decode(reply.body)["nodes"]
    names = {dataset["name"] for dataset in nodes["datasets"].values()}
    return Answer(names, sum(map(len, nodes.values())), reply.milliseconds)


@contextmanager
def _serving_both(bench: Bench) -> Iterator[list[Callable[[Question], Answer]]]:
    """How to ask each side, ours first."""
    with ExitStack() as servers:
        sides: list[Callable[[Question], Answer]] = []
        if bench.options.peer:
            peer = shared_peer(bench)
            sides.append(partial(_ask_peer, peer, servers.enter_context(peer.serving()), bench.days))
        bench.store(bench.days).await_saved_health()  # or that would take a core
        server = servers.enter_context(bench.store(bench.days).serving())
        yield [partial(_ask_ours, ColdClient(server, first_line(bench.file(bench.days)))), *sides]


def _answers(bench: Bench, repeats: range) -> tuple[dict[Question, list[Answer]], dict[Question, list[Answer]]]:
    ours: dict[Question, list[Answer]] = defaultdict(list)
    theirs: dict[Question, list[Answer]] = defaultdict(list)
    questions, chance = _questions(50, 500), random.Random(1)
    for _ in repeats:
        with _serving_both(bench) as sides:
            # Questions about other tables load the code and prepare the statements.
            for question, ask in product(_questions(20, 40) * 2, sides):
                ask(question)
            # In turns, so that a drift in the machine's speed meets both sides.
            for question, (ask, answers) in product(questions, zip(sides, (ours, theirs), strict=False)):
                if answers is ours or not question.lean:  # the peer has one shape, and is not asked twice
                    answers[question].append(_checked(question, ask(question)))
        chance.shuffle(questions)
    return ours, theirs


def _checked(question: Question, answer: Answer) -> Answer:
    expected, _ = workload.reach(question.table, question.direction, HOPS)
    if answer.datasets != expected:
        raise SystemExit(f"{question}: the answer and the workload differ in {sorted(answer.datasets ^ expected)}")
    return answer


def check_agreement(bench: Bench) -> None:
    """Both sides must give the datasets that the workload's jobs connect, and so the same ones."""
    _answers(bench, range(1))


def measure(bench: Bench) -> Iterator[Row]:
    """Each side's best time. A new process of the peer's mostly pauses at one large answer, and not always the same."""
    ours, theirs = _answers(bench, bench.read_repeats)
    for question, answers in ours.items():
        tables, jobs = workload.reach(question.table, question.direction, HOPS)
        days = len(bench.days) if question.spans_all_days else 1
        view = f"with the runs of {plural(days, 'day')} ({answers[0].nodes:,} nodes)" if question.with_runs else "plain"
        work = f"{len(tables) + jobs} datasets and jobs {question.direction}, {view}{', lean' * question.lean}"
        row = Row(work, min(answer.milliseconds for answer in answers), "ms", inverted=True)
        if peers := theirs.get(question._replace(lean=False)):
            row.against = min(answer.milliseconds for answer in peers)
            row.against_what = f"peer, {peers[0].nodes:,} nodes"
            row.target = Target("≥", (10 if question.direction == "upstream" else 8) if question.lean else 3)
        yield row
