"""Links between the pages of a list, for templates/includes/pager.html."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from django.core.exceptions import BadRequest
from django.http import HttpRequest

from graphapp.store.keyset import Slice

PAGE_SIZE = 50
MAX_PAGE = 10**9  # keeps an offset within what the databases take

Row = TypeVar("Row")


@dataclass(frozen=True)
class Pager:
    summary: str = ""
    first_url: str | None = None
    previous_url: str | None = None
    next_url: str | None = None


@dataclass(frozen=True)
class NumberedPage:
    """The page that a request asks for. Give each list on one page its own `parameter`."""

    request: HttpRequest
    size: int = PAGE_SIZE
    parameter: str = "page"

    @property
    def number(self) -> int:
        text = self.request.GET.get(self.parameter) or "1"
        if not (text.isascii() and text.isdigit() and len(text) <= 10 and 1 <= int(text) <= MAX_PAGE):
            raise BadRequest(f"{self.parameter} must be a whole number from 1 to {MAX_PAGE:,}, not “{text}”.")
        return int(text)

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    def cut(self, rows: Sequence[Row], total: int | None = None) -> tuple[list[Row], Pager]:
        """Takes up to `size + 1` rows from `offset` on: the extra one shows, without a count, that more follow."""
        shown = list(rows[: self.size])
        more = len(rows) > self.size or (total is not None and self.offset + self.size < total)
        summary = f"{self.offset + 1:,}–{self.offset + len(shown):,}" if shown else "None"
        return shown, Pager(
            summary=summary if total is None else f"{summary} of {total:,}",
            first_url=self._url(1) if self.number > 2 else None,
            previous_url=self._url(self.number - 1) if self.number > 1 else None,
            next_url=self._url(self.number + 1) if more else None,
        )

    def _url(self, number: int) -> str:
        return url_with(self.request, {self.parameter: str(number) if number > 1 else None})


def keyset_pager(request: HttpRequest, page: Slice[Row]) -> Pager:
    def url(before: str | None = None, after: str | None = None) -> str:
        return url_with(request, {"before": before, "after": after})

    return Pager(
        summary="Newest first",
        first_url=url() if page.newer else None,
        previous_url=url(after=page.newer) if page.newer else None,
        next_url=url(before=page.older) if page.older else None,
    )


def first_page_url(request: HttpRequest) -> str | None:
    """None on the first page."""
    places = ("page", "before", "after")
    return url_with(request, dict.fromkeys(places)) if any(request.GET.get(name) for name in places) else None


def url_with(request: HttpRequest, changes: dict[str, str | None]) -> str:
    """The request's own address with some parameters replaced, or removed by None."""
    query = request.GET.copy()
    for name, value in changes.items():
        query.setlist(name, [] if value is None else [value])
    text = query.urlencode(safe=":/@")
    return f"{request.path}?{text}" if text else request.path
