"""Compare the API's answers with what the rows hold."""

from dataclasses import dataclass, field
from functools import cache

import networkx as nx

HOLDS_THE_DATA = ("current", "held", "unknown")


@dataclass
class Score:
    """A claim is one load, table or order within an answer."""

    answers: int = 0
    certain_claims: int = 0
    missed: list[str] = field(default_factory=list)
    wrongly_certain: list[str] = field(default_factory=list)

    def add(self, about, true, certain, possible=frozenset()):
        self.answers += 1
        self.certain_claims += len(certain)
        self.missed += [f"{about}: {one}" for one in sorted(set(true) - certain - possible)]
        self.wrongly_certain += [f"{about}: {one}" for one in sorted(certain - set(true))]

    def summary(self):
        claims = f"{len(self.wrongly_certain)} of {self.certain_claims} certain claims false"
        return f"{self.answers} answers: {len(self.missed)} missed, {claims}"

    def assert_meets_target(self):
        assert not self.missed, "\n".join([self.summary(), *self.missed[:30]])
        assert len(self.wrongly_certain) <= 0.02 * self.certain_claims, "\n".join(self.wrongly_certain[:30])


class Checker:
    def __init__(self, get, truth):
        """`get(path, **parameters)` gives the JSON of a route under /api/v1."""
        self._get, self._truth = get, truth
        self._version_of = cache(self._find_version)
        self._shown_as = cache(self._find_shown_id)
        self.score = Score()

    def check(self, question):
        """The store must hold the events up to the question's time, and no others."""
        about = " ".join(question[key] for key in ("moment", "kind", "table", "column", "load") if key in question)
        getattr(self, f"_check_{question['kind']}")(question, about)

    def rerun_list(self, load):
        """The certain and the possible reruns, each as its job, its table and whether it needs a full refresh."""
        impact = self._get("impact", nodeId=self._version_of(load))
        tables = {}
        for found in impact["affected"]:
            tables.setdefault(found["jobId"], set()).update(self._tables([found["nodeId"]]))
        return [
            [(job["jobId"], table, job.get("fullRefresh")) for job in jobs for table in sorted(tables[job["jobId"]])]
            for jobs in (impact["rerunDetails"], impact.get("possiblyRerunDetails", ()))
        ]

    def _dataset(self, table):
        return self._truth.get("nodeIds", {}).get(table, f"dataset:{self._truth['namespace']}:{table}")

    def _find_shown_id(self, table):
        return self._get("lineage", nodeId=self._dataset(table), direction="upstream", depth=0)["graph"][0]["id"]

    def _latest(self, table, at):
        return self._get("lineage", nodeId=f"{self._dataset(table)}@latest", at=at, depth=0)["graph"][0]["id"]

    def _find_version(self, load):
        return self._latest(self._truth["loads"][load]["table"], self._truth["loads"][load]["completed"])

    def _tables(self, node_ids):
        plain = {node_id.partition("@")[0] for node_id in node_ids}
        return {table for table in self._truth["tables"] if self._shown_as(table) in plain}

    def _check_holds(self, question, about):
        focus = self._latest(question["table"], question["at"])
        reply = self._get("lineage", nodeId=focus, at=question["at"], direction="upstream", loads="all", depth=1000)
        assert not reply["truncated"]
        edges = [edge for node in reply["graph"] for edge in node["inEdges"]]
        loads = [name for name, load in self._truth["loads"].items() if load["completed"] <= question["at"]]

        def loads_along(some):
            graph = nx.DiGraph([(edge["origin"], edge["destination"]) for edge in some])
            sources = nx.ancestors(graph, focus) if focus in graph else ()
            return {load for load in loads if self._version_of(load) in sources}

        certain = loads_along(edge for edge in edges if edge.get("certain", True))
        self.score.add(about, question["answer"], certain, loads_along(edges))

    def _check_reached(self, question, about):
        affected = self._get("impact", nodeId=self._version_of(question["load"]))["affected"]
        holding = [found for found in affected if found["fate"] in HOLDS_THE_DATA]
        certain = [found for found in holding if found["fate"] != "unknown" and found.get("certain", True)]
        tables = (self._tables(found["nodeId"] for found in some) for some in (certain, holding))
        self.score.add(about, question["answer"], *tables)

    def _check_rerun(self, question, about):
        lists = self.rerun_list(question["load"])
        certain, possible = ([table for _, table, _ in steps] for steps in lists)
        self.score.add(about, question["answer"], set(certain), set(possible))
        for order in (certain, possible):
            swapped = [(a, b) for a, b in question["before"] if a in order and b in order[: order.index(a)]]
            self.score.missed += [f"{about}: {a} before {b}" for a, b in swapped]
        refreshed = {table for steps in lists for _, table, full_refresh in steps if full_refresh}
        needed = set(question.get("fullRefresh", ())) & {*certain, *possible}
        self.score.missed += [f"{about}: a full refresh of {table}" for table in sorted(needed - refreshed)]

    def _check_stale(self, question, about):
        stale = self._get("stale", at=question["at"])["stale"]
        self.score.add(about, question["answer"], self._tables(found["nodeId"] for found in stale))

    def _check_column(self, question, about):
        asked = {"nodeId": self._dataset(question["table"]), "field": question["column"]}
        affected = self._get("impact", **asked)["affected"]
        certain = [found for found in affected if found["certain"]]
        tables = [self._tables(found["nodeId"] for found in some) for some in (certain, affected)]
        self.score.add(about, question["answer"], *tables)
        self.score.missed += [f"{about}: certainty of {table}" for table in sorted(tables[1] - tables[0])]
        traced = self._get("column-lineage", **asked, direction="downstream")["graph"]
        reached = {node["data"]["dataset"] for node in traced if node["inEdges"]}
        self.score.add(f"{about}, traced", question["answer"], reached & self._truth["tables"].keys())

    def _check_cause(self, question, about):
        since = {"fromAt": question["since"]} if "since" in question else {}
        changes = self._get("diff", to=self._latest(question["table"], question["at"]), **since)["changes"]
        loads = [name for name, load in self._truth["loads"].items() if load["completed"] <= question["at"]]
        blamed = {load for load in loads if changes and self._version_of(load) == changes[0]["nodeId"]}
        self.score.add(about, [question["answer"]], blamed)
