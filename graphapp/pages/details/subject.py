"""What datasets, jobs and runs have in common as the subject of a panel or page."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from django.utils.functional import cached_property

from graphapp.access.caller import Role, current_caller
from graphapp.events.event import Facets
from graphapp.lineage.catalog.hidden import is_hidden
from graphapp.lineage.graph.hidden_marks import borders_hidden
from graphapp.lineage.graph.model import SIDES
from graphapp.lineage.incidents.health import job_health
from graphapp.lineage.node_ids import Focus
from graphapp.pages.details.listing import Context, Listing, Tab
from graphapp.pages.health_words import ShownHealth, shown_health
from graphapp.queries.links import site_url
from graphapp.render.cards.labels import system_of
from graphapp.store.facts import RunFact
from graphapp.store.history import History
from graphapp.store.notes import Notes, job_notes
from graphapp.store.runs.logical_dates import with_logical_dates
from graphapp.store.runs.unfinished_runs import silent_runs
from graphapp.util.times import format_time, now_micros


class FacetGroup(NamedTuple):
    key: str
    title: str
    facets: Facets


class Query(NamedTuple):
    text: str
    child: RunFact | None = None  # that ran it for its parent


class ShownRun(NamedTuple):
    """A run with its state at the subject's moment."""

    run: RunFact
    state: str
    silent: bool


class Subject(ABC):
    """Templates read its attributes, which load when first asked for, so render it while its history is open."""

    kind: str

    def __init__(self, history: History, focus: Focus, at: int | None, choice: dict[str, str]) -> None:
        """`choice` holds the `namespace` and `name` that picked it among the meanings of its id."""
        self.history = history
        self.focus = focus
        self.named = focus.subject
        self.at = at
        self.now = now_micros() if at is None else min(at, now_micros())
        self.system = system_of(self.named.namespace)
        # Linked names have one id, which the name that the user chose by need not be part of.
        chosen = {"namespace": self.named.namespace, "name": self.named.name} if choice else {}
        self.parameters = {"nodeId": focus.id, **chosen} | ({} if at is None else {"at": format_time(at)})

    def url(self, path: str, **parameters: object) -> str:
        return site_url(path, **self.parameters, **parameters)

    @property
    def page_url(self) -> str:
        return self.url(self.kind)

    @property
    def graph_url(self) -> str:
        return self.url("graph", view="time" if self.at is not None and self.focus.is_plain else None)

    def template(self) -> dict[str, str]:
        return {part: f"details/{self.kind}/{part}.html" for part in ("line", "notices", "facts")}

    @property
    def borders_hidden(self) -> bool:
        keys = [self.named.key]
        return borders_hidden(*((keys, []) if self.focus.dataset else ([], keys)), SIDES)

    @cached_property
    def notes(self) -> Notes:
        """A run shows its job's, unless several jobs share it."""
        return Notes() if len(self.focus.runs) > 1 else job_notes(self.history, [self.named.key])[self.named.key]

    @property
    def inherited_owners(self) -> Sequence[str]:
        """Shown where it names none of its own."""
        return ()

    @property
    def health(self) -> ShownHealth:
        return shown_health(job_health(self.history, self.at).get(self.named.key))

    @property
    def is_hidden(self) -> bool:
        return is_hidden(self.kind, self.named.key)

    @cached_property
    def edit_url(self) -> str | None:
        namespace, name = self.named.namespace, self.named.name
        editable = not self.focus.runs and current_caller().may(Role.WRITE, namespace, name)
        return site_url("edit", kind=self.kind, namespace=namespace, name=name) if editable else None

    def shown(self, runs: Sequence[RunFact]) -> list[ShownRun]:
        silent = silent_runs(self.history, runs, self.now)
        at = self.at if self.focus.is_plain else None
        return [ShownRun(run, run.state_at(at), run.row in silent) for run in with_logical_dates(runs)]

    @abstractmethod
    def panel_tabs(self) -> list[Tab]:
        """Those that follow Details."""

    @abstractmethod
    def page_tabs(self) -> list[Tab]: ...

    @abstractmethod
    def facet_groups(self, whole: bool = False) -> list[FacetGroup]: ...

    @cached_property
    def queries(self) -> list[Query]:
        return []

    def sql_tab(self) -> list[Tab]:
        def load(listing: Listing) -> Context:
            return listing.cut([query for query in self.queries if listing.matches(query.text)])

        several = len(self.queries) > 1
        count, text_filter = (len(self.queries), "Any part of the SQL") if several else (None, "")
        return [Tab("sql", "SQL", load, count, page_size=20, text_filter=text_filter)] if self.queries else []

    def facets_tab(self) -> Tab:
        def load(listing: Listing) -> Context:
            named = [(group, name) for group in self.facet_groups() for name in sorted(group.facets)]
            context = listing.cut([(group, name) for group, name in named if listing.matches(group.title, name)])
            context["rows"] = [
                {
                    "group": group.title,
                    "name": name,
                    "size": omitted_size(group.facets[name]) or len(msgspec.json.encode(group.facets[name])),
                    "url": self.url("panel/facet", group=group.key, facet=name),
                }
                for group, name in context["rows"]
            ]
            return context

        return Tab("facets", "Facets", load, text_filter="Facet")


def omitted_size(facet: object) -> int | None:
    """The size of a large facet, if this is the note that stands in for it."""
    size = facet.get("_sizeBytes") if isinstance(facet, dict) and "_omitted" in facet else None
    return size if isinstance(size, int) else None
