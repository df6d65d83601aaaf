"""What the read routes share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from msgspec import Struct
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from graphapp.queries.params import MOST_ROWS, PageQuery
from graphapp.store.history import History, open_history

Query = TypeVar("Query", bound=Serializer)


class ReadView(APIView):
    _query: Serializer | None = None

    @contextmanager
    def reading(self, request: Request, query_class: type[Query]) -> Iterator[tuple[History, Query]]:
        """The checked query parameters, and a snapshot to answer from."""
        query = self._query = query_class(data=request.query_params)
        query.is_valid(raise_exception=True)
        with open_history() as history:
            yield history, query

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        """A list that is too long is refused, because cut short it would look complete."""
        reply = getattr(response, "data", None)
        if isinstance(self._query, PageQuery) and isinstance(reply, Struct) and self._query.overflowed(reply):
            refusal = ValidationError({"limit": [f"A reply holds {MOST_ROWS:,} rows at most, and there are more."]})
            response = self.handle_exception(refusal)
        return super().finalize_response(request, response, *args, **kwargs)
