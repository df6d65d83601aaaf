"""What the read routes share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from rest_framework.request import Request
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from graphapp.lineage.history import History, open_history

Query = TypeVar("Query", bound=Serializer)


class ReadView(APIView):
    @contextmanager
    def reading(self, request: Request, query_class: type[Query]) -> Iterator[tuple[History, Query]]:
        """The checked query parameters, and a snapshot to answer from."""
        query = query_class(data=request.query_params)
        query.is_valid(raise_exception=True)
        with open_history() as history:
            yield history, query
