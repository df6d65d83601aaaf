"""The questions that the client asks."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from datetime import date
from itertools import count, islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote

import msgspec

from lineage_viewer.client.errors import BadRequest
from lineage_viewer.client.results import Check, Diff, Graph, Impact, Incident
from lineage_viewer.client.sending import Sent, as_json, batches, send_batch
from lineage_viewer.client.server import Server
from lineage_viewer.client.tables import Rows

if TYPE_CHECKING:
    from lineage_viewer.client.reporting import Run

PAGE_ROWS = 500

Direction = Literal["upstream", "downstream", "both"]
IncidentState = Literal["open", "acknowledged", "resolved", "unresolved", "all"]
Time = date | str | None


class Client:
    """A Lineage Viewer server. `url` and `token` default to LINEAGE_URL and LINEAGE_TOKEN.

    A `node` is a node id, or the bare name of a table or job, such as `orders` or `orders@latest`.
    """

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self.server = Server(url, token)

    def __repr__(self) -> str:
        return f"Client({self.server.url!r})"

    def get(self, route: str, **parameters: Any) -> dict[str, Any]:
        """Any route of the API that answers in JSON, such as `/stale`."""
        return self.server.get(route, parameters).json()

    def lineage(
        self,
        node: str,
        *,
        direction: Direction = "both",
        depth: int | None = None,
        at: Time = None,
        between: tuple[Time, Time] = (None, None),
        loads: bool = False,
        max_nodes: int | None = None,
    ) -> Graph:
        """Versions and runs for a version or a run, else datasets and jobs: as of `at`, or all `between` two times."""
        question = _walk(node, direction, depth, at, loads, max_nodes) | {"from": between[0], "to": between[1]}
        return Graph(self.get("/lineage", **question), self.link(node, question), lambda: self._drawing(question))

    def columns(
        self,
        node: str,
        column: str | None = None,
        *,
        direction: Direction = "both",
        depth: int | None = None,
        at: Time = None,
        loads: bool = False,
        max_nodes: int | None = None,
    ) -> Graph:
        """Where one column, or all of the node's, come from and go."""
        question = _walk(node, direction, depth, at, loads, max_nodes)
        reply = self.get("/column-lineage", **question, field=column)
        if column is None or node.startswith("datasetField:"):
            return Graph(reply, self.link(node, question))
        traced = question | {"trace": self._subject(node)["plainId"], "traceField": column}
        return Graph(reply, self.link(node, traced), lambda: self._drawing(traced))

    def diff(
        self,
        node: str,
        baseline: str | None = None,
        *,
        at: Time = None,
        baseline_at: Time = None,
        depth: int | None = None,
        max_nodes: int | None = None,
    ) -> Diff:
        """What changed upstream of a version or run since `baseline`, which the server chooses by default."""
        question = {"to": node, "from": baseline, "toAt": at, "fromAt": baseline_at}
        reply = self.get("/diff", **question, depth=depth, maxNodes=max_nodes)
        return Diff(reply, self.link(reply["to"]["nodeId"], {"compare": reply["from"]["nodeId"], "tab": "changes"}))

    def impact(
        self, node: str, column: str | None = None, *, depth: int | None = None, max_nodes: int | None = None
    ) -> Impact:
        """What a version, run or column reached, and what to rerun. For a plain dataset, what depends on it now."""
        reply = self.get("/impact", nodeId=node, field=column, depth=depth, maxNodes=max_nodes)
        found = reply["nodeId"] if column is None else node
        view = None if reply["fate"] or found.startswith("run:") else "time"
        return Impact(reply, self.link(found, {"view": view, "tab": "impact"}))

    def incidents(
        self, state: IncidentState = "unresolved", *, node: str | None = None, at: Time = None, limit: int | None = None
    ) -> Rows:
        """The widest reach comes first. With `node`, those that bear on it."""
        found = islice(self._pages("/incidents", "incidents", "id", state=state, nodeId=node, at=at), limit)
        rows = ({**row, "summary": row["cause"]["summary"], "url": self._incident_url(row["id"])} for row in found)
        return Rows(rows, ["state", "openedAt", "summary", "symptomCount", "id"])

    def incident(self, incident_id: str, *, at: Time = None) -> Incident:
        return Incident(self.get(_path("incidents", incident_id), at=at), self._incident_url(incident_id))

    def check(self, dataset: str, sql: str, *, dialect: str | None = None) -> Check:
        """What would break or change if `sql` built the dataset. It stores nothing."""
        reply = self.server.ask("/check", {"dataset": dataset, "sql": sql, "dialect": dialect}).json()
        return Check(reply, self.link(dataset, {"view": "time", "tab": "impact"}))

    def check_dbt(self, manifest: str | PathLike[str], *, names: dict[str, str] | None = None) -> Check:
        """As `check`, for a compiled manifest.json. `names` maps CI's databases or schemas to production's."""
        project = msgspec.Raw(Path(manifest).read_text("utf-8-sig"))
        return Check(self.server.ask("/check", {"manifest": project, "map": names or {}}).json(), self.server.link("/"))

    def search(self, text: str, limit: int = 20) -> Rows:
        """Datasets, jobs, columns and runs, best first. `limit` is at most 100."""
        return Rows(self.get("/find", q=text, limit=limit)["results"], ["kind", "text", "where", "nodeId"])

    def namespaces(self) -> Rows:
        return Rows(self._pages("/namespaces", "namespaces", "name"), ["name", "ownerName", "description"])

    def datasets(self, namespace: str | None = None) -> Rows:
        names = [row["name"] for row in self.namespaces()] if namespace is None else [namespace]
        rows = (row for name in names for row in self._pages(_path("namespaces", name, "datasets"), "datasets", "id"))
        return Rows(rows, ["namespace", "name", "lastModifiedAt", "tags"])

    def jobs(self, namespace: str | None = None) -> Rows:
        route = "/jobs" if namespace is None else _path("namespaces", namespace, "jobs")
        return Rows(self._pages(route, "jobs", "id"), ["namespace", "name", "updatedAt"])

    def versions(self, dataset: str, limit: int | None = None) -> Rows:
        """Newest first, each with the `nodeId` that other methods take."""
        found = self._subject(dataset)
        route = _path("namespaces", found["namespace"], "datasets", found["name"], "versions")
        rows = islice(self._pages(route, "versions", "version"), limit)
        with_ids = ({"nodeId": f"{found['plainId']}@{row['version']}", **row} for row in rows)
        return Rows(with_ids, ["createdAt", "label", "nodeId"])

    def runs(self, job: str, limit: int | None = None) -> Rows:
        """The last started comes first."""
        found = self._subject(job, "job")
        route = _path("namespaces", found["namespace"], "jobs", found["name"], "runs")
        return Rows(islice(self._pages(route, "runs", "id"), limit), ["startedAt", "state", "durationMs", "id"])

    def send(self, events: Iterable[Any]) -> Sent:
        """Store events: dicts, JSON texts or openlineage-python's objects.

        If any is rejected, the others are stored all the same, and the error's `reply` lists each under `rejected`.
        """
        sent, first_index = Sent(), 0
        for batch in batches(map(as_json, [events] if isinstance(events, dict | str | bytes) else events), len):
            sent.add(send_batch(self.server, batch), first_index)
            first_index += len(batch)
        if sent.rejected:
            first = sent.rejected[0]
            why = ": ".join(filter(None, (f"index {first.index}", first.field, first.reason)))
            message = f"{len(sent.rejected):,} of {first_index:,} events were rejected, the first at {why}"
            raise BadRequest(message, reply={"rejected": sent.rejected})
        return sent

    def report(self, namespace: str, job: str, *, sql: str | None = None) -> AbstractContextManager["Run"]:
        """Report a `with` block as one run of a job. It needs the `report` extra."""
        from lineage_viewer.client.reporting import reporting

        return reporting(self.server, namespace, job, sql)

    def link(self, node: str, parameters: dict[str, Any] | None = None) -> str:
        """The address of a node in the viewer."""
        return self.server.link("/graph", {"nodeId": node, **(parameters or {})})

    def _incident_url(self, incident_id: str) -> str:
        return self.server.link("/incident", {"id": incident_id})

    def _drawing(self, question: dict[str, Any]) -> str:
        return self.server.get("/graph", {**question, "format": "svg"}).body.decode()

    def _subject(self, node: str, kind: str = "dataset") -> dict[str, Any]:
        """The `namespace`, `name` and `plainId` of the dataset or job that a node is, or is a version of."""
        found = self.get("/resolve", nodeId=node)
        if not found["plainId"].startswith(kind):
            raise BadRequest(f"{found['nodeId']} is not a {kind}.")
        return found

    def _pages(self, route: str, key: str, identity: str, **parameters: Any) -> Iterator[dict[str, Any]]:
        seen: set[str] = set()  # a row comes again when a new one pushes it on to the next page
        for offset in count(0, PAGE_ROWS):
            page = self.get(route, **parameters, limit=PAGE_ROWS, offset=offset)[key]
            yield from (row for row in page if str(row[identity]) not in seen)
            seen.update(str(row[identity]) for row in page)
            if len(page) < PAGE_ROWS:
                return


def _walk(
    node: str, direction: Direction, depth: int | None, at: Time, loads: bool, max_nodes: int | None
) -> dict[str, Any]:
    walk = {"nodeId": node, "direction": direction, "depth": depth, "at": at}
    return walk | {"loads": "all" if loads else None, "maxNodes": max_nodes}


def _path(*segments: str) -> str:
    return "".join(f"/{quote(segment, safe='')}" for segment in segments)
