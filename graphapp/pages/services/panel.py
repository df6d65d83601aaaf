"""The side panel of the Services page: about an edge, an entity, or the whole range."""

from typing import NamedTuple

from graphapp.entities.ids import EntityRef
from graphapp.pages.details.listing import Context
from graphapp.pages.services.chart import charts_of, cursor_of
from graphapp.queries.links import site_url
from graphapp.render.picture import Figures
from graphapp.render.services.edge_labels import trouble_of
from graphapp.render.services.identity import IN_LINEAGE, card_id
from graphapp.render.services.selection import Wanted, select
from graphapp.render.services.timeline import spells
from graphapp.render.services.traffic import ASSERTED, Minutes, Series, Traffic, figures_of
from graphapp.render.services.unanswered_calls import expects_answers
from graphapp.render.wording import joined, rate_text, share_text
from graphapp.util.durations import duration_text
from graphapp.util.times import format_time

MOST_LISTED = 30
_BUSIEST = 6
_PROVENANCES = {
    "trace": "Derived from spans",
    "attribute": "Derived from the attributes of spans or runs",
    "declared": "Declared by hand",
    "agent": "Asserted by an agent",
}


class Named(NamedTuple):
    id: str
    type: str
    namespace: str
    name: str
    url: str
    lineage_url: str


class Line(NamedTuple):
    """An edge in a list."""

    series: Series
    src: Named
    dst: Named
    url: str
    figures: str


class Incident(NamedTuple):
    start: int
    unanswered: bool
    minutes: int
    lasts: bool  # to the end of the range
    lines: list[Line]  # its edges, which share a callee if unanswered and else a sender


class Panel:
    def __init__(self, traffic: Traffic, shown: Minutes, wanted: Wanted) -> None:
        self._traffic, self._shown, self._wanted = traffic, shown, wanted

    def about(self, selected: str) -> tuple[str, Context]:
        """A template's name, and its context."""
        traffic = self._traffic
        context: Context = {"whole": traffic.whole, "shown": self._shown, "selected": selected}
        context["is_minute"] = self._shown != traffic.whole
        for key, series in traffic.edges.items():
            if key.id == selected:
                return "edge", context | self._edge(series)
        for entity in sorted(traffic.all_entities):
            if card_id(entity) == selected:
                return "entity", context | self._entity(entity)
        edges = select(traffic, self._wanted).edges
        busiest = sorted((series for series in edges if series.total.requests), key=lambda one: -one.total.requests)
        return "range", context | {**self._incidents(edges), "lines": list(map(self._line, busiest[:_BUSIEST]))}

    def _edge(self, series: Series) -> Context:
        key, figures, last = series.key, figures_of(series.during(self._shown), self._shown), series.rows[-1]
        ends = {"src_type": key.src.type, "src_id": key.src.id, "dst_type": key.dst.type, "dst_id": key.dst.id}
        which = {**ends, "rel_type": key.relation, "provenance": key.provenance}
        during = {"from": format_time(series.whole.start), "to": format_time(series.whole.end - 1)}
        return {
            **self._incidents([series]),
            "line": self._line(series),
            "trouble": trouble_of(series, self._shown),
            "facts": _facts(series, figures) if series.has_figures else [],
            "charts": charts_of(series) if series.has_figures else [],
            "minute_count": len(series.whole.each),
            "cursor": cursor_of(series.whole, self._shown),
            "origin": _PROVENANCES[key.provenance],
            "confidence": f"{series.confidence:.0%}",
            "doubt": _doubt(series),
            "attributes": sorted((last.attributes or {}).items()),
            "csv_url": site_url("api/v1/relationships", **which, **during, limit=len(series.rows), format="csv"),
            "edit_url": site_url("services/edges", **which) if key.provenance in ASSERTED else "",
        }

    def _entity(self, entity: EntityRef) -> Context:
        seen = self._traffic.entities.get(entity, [])
        own = sorted((one for key, one in self._traffic.edges.items() if entity in key[:2]), key=lambda one: one.key)
        outgoing = [self._line(series) for series in own if series.key.src == entity]
        incoming = [self._line(series) for series in own if series.key.dst == entity]
        ends = (end for line in (*outgoing, *incoming) for end in (line.src, line.dst))
        return {
            **self._incidents(own),
            "entity": self._named(entity),
            "seen": seen,
            "attributes": sorted({**seen[-1].entity_id_attrs, **(seen[-1].descriptive or {})}.items()) if seen else [],
            "lineage": list({end: None for end in ends if end.lineage_url and end.id != card_id(entity)})[:MOST_LISTED],
            "sides": [
                (title, lines[:MOST_LISTED], len(lines))
                for title, lines in (("From it", outgoing), ("To it", incoming))
            ],
            "around_url": self._url(around=card_id(entity), select=card_id(entity)),
            "declare_url": site_url("services/edges", src_type=entity.type, src_id=entity.id),
        }

    def _incidents(self, edges: list[Series]) -> Context:
        grouped: dict[tuple[int, bool, EntityRef, int], list[Line]] = {}
        for series in edges:
            for spell in spells(series.unanswered_minutes):
                grouped.setdefault((spell.start, False, series.key.dst, len(spell)), []).append(self._line(series))
            for gap in series.stoppages:
                grouped.setdefault((gap.start, True, series.key.src, len(gap)), []).append(self._line(series))
        left = self._traffic.whole.each
        incidents = [
            Incident(start, not stopped, length, left.index(start) + length == len(left), lines)
            for (start, stopped, _, length), lines in sorted(grouped.items())
        ]
        return {
            "incidents": [(one, self._url(at=format_time(one.start))) for one in incidents[:MOST_LISTED]],
            "more_incidents": len(incidents[MOST_LISTED:]),
        }

    def _line(self, series: Series) -> Line:
        key, rows = series.key, series.during(self._shown)
        figures = figures_of(rows, self._shown)
        words = key.provenance if key.provenance != "trace" else "no traffic"
        if figures.requests:
            mean = figures.mean_duration is not None and f"mean {duration_text(figures.mean_duration)}"
            words = joined(rate_text(figures.per_minute), f"{share_text(figures.error_share)} errors", mean or None)
        return Line(series, self._named(key.src), self._named(key.dst), self._url(select=key.id), words)

    def _named(self, entity: EntityRef) -> Named:
        card, lineage_url = card_id(entity), ""
        if entity.type in IN_LINEAGE:
            lineage_url = site_url("graph", nodeId=card, at=format_time(self._shown.end), services="true")
        return Named(card, entity.type, *self._traffic.name_of(entity), self._url(select=card), lineage_url)

    def _url(self, **parameters: str) -> str:
        start, end = map(format_time, self._traffic.whole)
        return site_url("services", **{"from": start, "to": end}, **parameters)


def _facts(series: Series, figures: Figures) -> list[tuple[str, str]]:
    are_runs = series.key.provenance != "trace"
    rate = f" ({rate_text(figures.per_minute)})" if figures.requests else ""
    facts = [("Runs" if are_runs else "Requests", f"{figures.requests:,}{rate}")]
    if figures.unmatched and (are_runs or expects_answers(series.rows[0])):
        facts.append(("Never ended" if are_runs else "Unanswered", f"{figures.unmatched:,}"))
    if figures.requests:
        facts.append(("Errors", f"{figures.errors:,} ({share_text(figures.error_share)})"))
    if figures.mean_duration is not None:
        facts.append(
            ("Duration", f"mean {duration_text(figures.mean_duration)}, longest {duration_text(figures.max_duration)}")
        )
    return facts


def _doubt(series: Series) -> str:
    if series.key.provenance != "trace" or series.confidence == 1:
        return ""
    if series.key.relation == "calls":
        return "The callee has never sent a span, so its name and these figures are the caller's."
    return "The spans name a table or topic that matches this dataset and no other."
