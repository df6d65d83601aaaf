"""Calls between services, answered or not."""

from collections import defaultdict

from graphapp.entities.conventions import SPANS
from graphapp.entities.ids import EntityRef, join_id
from graphapp.entities.service_names import KnownService
from graphapp.entities.span_sources import SpanSources
from graphapp.entities.tally import Edge, Tally
from graphapp.store.entities import span_groups
from graphapp.store.entities.span_groups import SpanGroup
from graphapp.store.entities.span_reader import Origin
from graphapp.store.entities.windows import Figures

VIRTUAL_CONFIDENCE = 0.5


def add_calls(sources: SpanSources, tally: Tally) -> None:
    if not tally.wants_edges("trace", "calls"):
        return
    peers = _Peers(sources)
    for group, child in span_groups.calls(sources, tally.windows):
        if (caller := sources.service(group.origin)) is None:
            continue
        if child is None:
            _add_unanswered(sources, peers, tally, caller, group)
        elif (callee := sources.service(child)) and callee != caller:
            tally.add_edge(group.seen, Edge(caller, callee, "calls", "trace"), group.figures._replace(unmatched=0))


def _add_unanswered(sources: SpanSources, peers: "_Peers", tally: Tally, caller: EntityRef, group: SpanGroup) -> None:
    target = sources.shapes[group.origin.shape].target
    if not target.peer:
        return
    known = peers.known_as(group.origin)
    edge = Edge(caller, known or EntityRef("service", join_id(target.peer)), "calls", "trace")
    if edge.dst == caller:
        return
    if known:
        tally.add_edge(group.seen, edge, Figures(unmatched=group.figures.requests, unanswered=group.figures))
        return
    attributes = {
        "connection_type": "database" if target.is_database else "virtual_node",
        "db.system": target.system if target.is_database else "",
        "peer.service": target.peer_service,
    }
    figures = group.figures._replace(unmatched=group.figures.requests)
    tally.add_edge(
        group.seen, edge, figures, VIRTUAL_CONFIDENCE, {key: text for key, text in attributes.items() if text}
    )


class _Peers:
    """Which service that has sent spans a client means. Clients seldom give a peer's namespace."""

    def __init__(self, sources: SpanSources) -> None:
        self._sources = sources
        self._named: dict[str, list[KnownService]] = defaultdict(list)
        for service in sources.services:
            self._named[service.name].append(service)
            if service.states_namespace:
                self._named[f"{service.namespace}/{service.name}"].append(service)

    def known_as(self, client: Origin) -> EntityRef | None:
        target = self._sources.shapes[client.shape].target
        named = self._named.get(target.peer, [])
        named = [service for service in named if target.peer_namespace in ("", service.namespace)]
        if not named:
            return None
        own_source = self._sources.source(client)
        nearest = (
            [service for service in named if f"{SPANS}:{service.namespace}" == own_source]
            or [service for service in named if not service.states_namespace]
            or named
        )
        found = self._identify(nearest[0], client) if len(nearest) == 1 else None
        return found or EntityRef("service", join_id(target.peer))

    def _identify(self, service: KnownService, client: Origin) -> EntityRef | None:
        """If a declaration needs more than the name, such as an environment, the client's value stands in."""
        declaration = self._sources.declarations.of(f"{SPANS}:{service.namespace}")["service"]
        if "service.name" not in declaration.id_columns:
            return None
        own = {"service.name": service.name, "service.namespace": service.namespace if service.states_namespace else ""}
        found = declaration.identify((self._sources.values(client) | own).get)
        return found.ref if found else None
