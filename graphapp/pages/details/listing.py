"""Tabs, and the filters and paging of the list in one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django import forms
from django.core.exceptions import BadRequest
from django.http import HttpRequest, QueryDict

from graphapp.pages.filters import TimeField
from graphapp.pages.paging import PAGE_SIZE, NumberedPage
from graphapp.store.list_filter import ListFilter
from graphapp.store.text_matching import Query
from graphapp.util.text import quoted, storable
from graphapp.util.times import parse_time

Context = dict[str, Any]
Row = TypeVar("Row")


@dataclass(frozen=True)
class Tab:
    """Its template is details/tabs/<key>.html. Only the open tab is loaded."""

    key: str
    label: str
    load: Callable[["Listing"], Context]
    count: int | None = None
    alarming: bool = False
    page_size: int = PAGE_SIZE
    text_filter: str = ""  # what can be typed
    choice_label: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)
    time_filter: bool = False
    counted_later: bool = False  # by the findings
    parameters: Mapping[str, str] = field(default_factory=dict)  # that its address must keep

    @property
    def template(self) -> str:
        return f"details/tabs/{self.key}.html"


def time_parameter(request: HttpRequest, name: str) -> int | None:
    text = request.GET.get(name)
    time = parse_time(text)
    if text and time is None:
        raise BadRequest(f"{name} must be a time such as 2026-03-14T02:06Z, not {quoted(text)}.")
    return time


class TabFilters(forms.Form):
    def __init__(self, parameters: QueryDict, tab: Tab) -> None:
        super().__init__(parameters, auto_id=False)
        if tab.text_filter:
            box = forms.TextInput({"type": "search"})
            self.fields["q"] = forms.CharField(label=tab.text_filter, required=False, max_length=1000, widget=box)
        if tab.choices:
            choices = [("", "Any"), *tab.choices.items()]
            self.fields["only"] = forms.ChoiceField(label=tab.choice_label, required=False, choices=choices)
        if tab.time_filter:
            self.fields["since"] = TimeField(label="From", required=False)
            self.fields["until"] = TimeField(label="Until", required=False)

    def narrows(self) -> bool:
        return any(self.data.get(name) for name in self.fields)


class Listing:
    """The part of a tab's list that a request asks for. Its filters must be valid."""

    def __init__(self, request: HttpRequest, tab: Tab, filters: TabFilters) -> None:
        given = filters.cleaned_data
        self.request = request
        self._page = NumberedPage(request, tab.page_size)
        self.wanted = ListFilter(
            limit=self._page.size,
            offset=self._page.offset,
            text=storable(given.get("q", "")),
            choice=given.get("only", ""),
            since=given.get("since"),
            until=given.get("until"),
        )
        self._query = Query(self.wanted.text)

    def matches(self, *texts: str | None, choice: str | None = None) -> bool:
        chosen = choice is None or self.wanted.choice in ("", choice)
        return chosen and (not self._query.words or self._query.occurs_in(*filter(None, texts)))

    def page(self, rows: Sequence[Row], total: int) -> Context:
        """For rows that the database has already cut to the page."""
        shown, pager = self._page.cut(rows, total)
        return {"rows": shown, "pager": pager, "total": total}

    def cut(self, rows: Sequence[Row]) -> Context:
        return self.page(rows[self.wanted.rows], len(rows))
