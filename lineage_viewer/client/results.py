"""The client's answers. Each keeps the API's whole reply as `json`, and draws itself in a notebook."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

from lineage_viewer.client.tables import Rows, paragraph

if TYPE_CHECKING:
    import networkx


@dataclass(frozen=True)
class Result:
    json: dict[str, Any] = field(repr=False)
    url: str  # where the viewer shows it

    def _parts(self) -> Iterator[str | tuple[str, Rows]]:
        """What a notebook shows: sentences, and tables with their titles."""
        raise NotImplementedError

    def _repr_html_(self) -> str:
        parts = [
            paragraph(part) if isinstance(part, str) else f"<h4>{escape(part[0])}</h4>{part[1]._repr_html_()}"
            for part in self._parts()
        ]
        return "".join([*parts, f'<p><a href="{escape(self.url)}" target="_blank">Open in Lineage Viewer</a></p>'])


@dataclass(frozen=True)
class Graph(Result):
    """Of datasets and jobs, of versions and runs, or of columns. Edges point the way that the data flows."""

    _draw: Callable[[], str] | None = field(default=None, repr=False, compare=False)

    @property
    def nodes(self) -> Rows:
        rows = ({**node["data"], "id": node["id"], "type": node["type"]} for node in self.json["graph"])
        return Rows(rows, ["type", "id"])

    @property
    def edges(self) -> Rows:
        return Rows((edge for node in self.json["graph"] for edge in node["outEdges"]), ["origin", "destination"])

    @property
    def truncated(self) -> bool:
        """`max_nodes` cut it short."""
        return self.json["truncated"]

    def to_networkx(self) -> "networkx.DiGraph[str]":
        """Keyed by node id, with each node's and edge's fields as its attributes."""
        import networkx

        graph: networkx.DiGraph[str] = networkx.DiGraph(truncated=self.truncated)
        graph.add_nodes_from((node["id"], node) for node in self.nodes)
        graph.add_edges_from((edge["origin"], edge["destination"], edge) for edge in self.edges)
        return graph

    def _parts(self) -> Iterator[str | tuple[str, Rows]]:
        yield "Edges", self.edges
        if self.truncated:
            yield "The graph was cut short. Raise max_nodes to see the rest."

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        """The viewer's own drawing, where it has one."""
        return {"image/svg+xml": self._draw()} if self._draw else {"text/html": super()._repr_html_()}

    _repr_html_ = None  # type: ignore[assignment]  # or a notebook would prefer it to the drawing


class Diff(Result):
    @property
    def changes(self) -> Rows:
        """The furthest upstream comes first."""
        return Rows(self.json["changes"], ["kind", "summary", "nodeId"])

    @property
    def complete(self) -> bool:
        """If not, having no changes does not show that nothing changed, and `notices` say why."""
        return self.json["complete"]

    @property
    def notices(self) -> list[str]:
        return self.json["notices"]

    def _parts(self) -> Iterator[str | tuple[str, Rows]]:
        yield f"From {self.json['from']['nodeId']} to {self.json['to']['nodeId']}"
        yield "Changes", self.changes
        yield from self.notices


class Impact(Result):
    @property
    def affected(self) -> Rows:
        return Rows(self.json["affected"], ["name", "time", "fate", "certain", "owners"])

    @property
    def datasets(self) -> Rows:
        """Each affected dataset once. `max_nodes` never cuts it."""
        return Rows(self.json["datasets"])

    @property
    def rerun(self) -> Rows:
        """In the order to run them in."""
        return Rows(self.json["rerunDetails"], ["jobId", "logicalDates", "fullRefresh"])

    @property
    def possibly_rerun(self) -> Rows:
        return Rows(self.json["possiblyRerunDetails"], ["jobId", "logicalDates", "fullRefresh"])

    @property
    def owners(self) -> Rows:
        return Rows(self.json["owners"], ["name", "nodeIds"])

    @property
    def incomplete(self) -> list[str]:
        """Why datasets and jobs may be missing. It is empty if none can be."""
        return self.json["incomplete"]

    def _parts(self) -> Iterator[str | tuple[str, Rows]]:
        yield from (("Affected", self.datasets), ("Rerun, in this order", self.rerun))
        yield from (part for part in (("Possibly rerun", self.possibly_rerun), ("Owners", self.owners)) if part[1])
        if self.incomplete:
            yield f"These lists may be incomplete: {', '.join(self.incomplete)}."


class Incident(Result):
    @property
    def state(self) -> str:
        """`open`, `acknowledged` or `resolved`."""
        return self.json["state"]

    @property
    def cause(self) -> dict[str, Any]:
        return self.json["cause"]

    @property
    def symptoms(self) -> Rows:
        return Rows(self.json["symptoms"], ["kind", "summary", "nodeId"])

    @property
    def datasets(self) -> Rows:
        """Those that got the bad data."""
        return Rows(self.json["datasets"], ["name", "bad", "since", "owners"])

    @property
    def steps(self) -> Rows:
        """Of the plan, in order."""
        return Rows(self.json["plan"]["steps"], ["title", "state"])

    @property
    def commands(self) -> list[str]:
        """They do the steps that are left."""
        return [one["command"] for one in self.json["plan"]["commands"]]

    def _parts(self) -> Iterator[str | tuple[str, Rows]]:
        yield f"{self.state.capitalize()}: {self.cause['summary']}{'' if self.cause['certain'] else ' (a guess)'}"
        yield from (("Symptoms", self.symptoms), ("Reached", self.datasets), ("Plan", self.steps))


class Check(Result):
    @property
    def ok(self) -> bool:
        """Nothing is known to break."""
        return self.json["ok"]

    @property
    def breaks(self) -> Rows:
        return self._findings("breaks")

    @property
    def blocked(self) -> Rows:
        """They depend on something that breaks."""
        return self._findings("blocked")

    @property
    def changes(self) -> Rows:
        """They would give other values."""
        return self._findings("changes")

    @property
    def unknown(self) -> Rows:
        return self._findings("unknown")

    @property
    def notices(self) -> list[str]:
        """What was not checked."""
        return self.json["notices"]

    def _findings(self, key: str) -> Rows:
        return Rows(self.json[key], ["kind", "name", "why", "owners"])

    def _parts(self) -> Iterator[str | tuple[str, Rows]]:
        yield "Breaks", self.breaks
        others = (("Blocked", self.blocked), ("Changes in value", self.changes), ("Cannot be known", self.unknown))
        yield from (part for part in others if part[1])
        yield from self.notices
