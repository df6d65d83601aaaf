"""The Impact tab: what the subject reached, or what depends on it now, and what to rerun."""

import json

from django.utils.functional import cached_property

from graphapp.access.caller import Role, current_caller
from graphapp.entities.audience import find_audience
from graphapp.lineage.impact.assess import assess_impact
from graphapp.lineage.impact.findings import Fate, Impact, Rerun
from graphapp.pages.details.audience import audience_context
from graphapp.pages.details.dataset import DatasetSubject
from graphapp.pages.details.listing import Context, Listing, Tab
from graphapp.pages.details.subject import Subject
from graphapp.queries.impact_wording import GAPS, explain
from graphapp.queries.links import site_url
from graphapp.store.facts import DatasetRef, JobRef

# The CSV file goes further.
MOST_AFFECTED = 2000
_MOST_READERS = 20
_MOST_RERUNS = 200
_MOST_UNKNOWN_MODES = 20
_FATES: dict[Fate, tuple[str, str]] = {
    "current": ("current", "bad"),
    "held": ("still held", "bad"),
    "unknown": ("may still be held", "warn"),
    "replaced": ("replaced", "plain"),
}


class Reach:
    def __init__(self, subject: Subject, field: str) -> None:
        self.subject = subject
        self.field = field if field and subject.kind == "dataset" else None

    def tab(self) -> Tab:
        fates: dict[str, str] = {fate: words.capitalize() for fate, (words, _) in _FATES.items()}
        return Tab(
            "impact",
            "Impact",
            self._load,
            counted_later=True,
            parameters={"field": self.field} if self.field else {},
            text_filter="Dataset or owner",
            choice_label="Fate",
            choices={} if self.subject.focus.is_plain else fates,
        )

    @property
    def count(self) -> str:
        return f"{len(self._impact.listed):,}{'+' if self._impact.truncated else ''}"

    @cached_property
    def _impact(self) -> Impact:
        return assess_impact(self.subject.history, self.subject.focus, self.field, max_nodes=MOST_AFFECTED)

    def _is_unlisted(self) -> bool:
        """A mistyped or dropped column would else look as if nothing used it."""
        schema = self.subject.description.fields if self.field and isinstance(self.subject, DatasetSubject) else []
        return bool(schema) and all(column["name"] != self.field for column in schema)

    def _load(self, listing: Listing) -> Context:
        impact = self._impact
        context = listing.cut(
            [
                found
                for found in impact.listed
                if listing.matches(found.dataset.namespace, found.dataset.name, *found.owners, choice=found.fate)
            ]
        )
        fates = [found.fate for found in impact.listed if not found.doubt]
        timeless = {name: value for name, value in self.subject.parameters.items() if name != "at"}
        return {
            **audience_context(find_audience(self.subject.history, self.subject.focus, impact)),
            "rows": [
                (found, *_FATES[found.fate], sorted(found.fields or ()), json.dumps([found.dataset.id]), explain(found))
                for found in context["rows"]
            ],
            # Not `pager`, which would be drawn under the whole tab.
            "affected_pager": context["pager"],
            "impact": impact,
            "field": self.field,
            "unlisted_field": self._is_unlisted(),
            "own_fate": _FATES[impact.fate] if impact.fate else None,
            "tallies": [(fates.count(fate), words) for fate, (words, _) in _FATES.items() if fate in fates],
            "readers": impact.readers[:_MOST_READERS],
            "more_readers": len(impact.readers[_MOST_READERS:]),
            "total": len(fates),
            "possible_datasets": len({found.dataset for found in impact.affected if found.doubt}),
            "dataset_count": len(impact.by_dataset()),
            "exposures": [
                (exposure, _FATES[fate], certain, _web_address(exposure.url), json.dumps([exposure.id]))
                for exposure, fate, certain in impact.exposures
            ],
            "gaps": [GAPS[gap] for gap in sorted(impact.gaps)],
            "reruns": _reruns(impact.reruns),
            "possible_reruns": _reruns(impact.possible_reruns),
            "unknown_modes": [
                (dataset, job, _declaring_url("dataset", dataset), job and _declaring_url("job", job))
                for dataset, job in impact.unknown_modes[:_MOST_UNKNOWN_MODES]
            ],
            "more_unknown_modes": len(impact.unknown_modes[_MOST_UNKNOWN_MODES:]),
            "csv_url": site_url("api/v1/impact", **timeless, field=self.field, format="csv"),
        }


def _reruns(reruns: list[Rerun]) -> Context:
    shown = [(rerun, rerun.logical_dates, json.dumps([rerun.job.id])) for rerun in reruns[:_MOST_RERUNS]]
    return {"shown": shown, "more": len(reruns[_MOST_RERUNS:])}


def _web_address(url: str | None) -> str | None:
    """A producer's text becomes a link only if it cannot be a script."""
    return url if url and url.lower().startswith(("http://", "https://")) else None


def _declaring_url(kind: str, named: DatasetRef | JobRef) -> str | None:
    """None if the reader has no right to declare its write mode."""
    may = current_caller().may(Role.WRITE, named.namespace, named.name)
    return site_url("write-modes", kind=kind, namespace=named.namespace, name=named.name) if may else None
