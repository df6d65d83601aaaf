"""Middleware that takes a namespace's credentials out of a request's address, so that no reply repeats them."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect

from graphapp.pages.errors import is_for_programs
from graphapp.store.former_ids import id_without_credentials
from graphapp.util.secrets.url_credentials import without_credentials
from graphapp.util.text import storable

_NAMESPACE_PARAMETERS = ("namespace", "otherNamespace", "other_namespace")


class DropCredentials:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        return self._get_response(request)

    def process_view(self, request: Any, view: Any, args: Any, kwargs: dict[str, Any]) -> HttpResponseBase | None:
        """A page is redirected, which also clears the browser's address bar."""
        if "namespace" in kwargs:
            kwargs["namespace"] = without_credentials(kwargs["namespace"])
        sent = dict(request.GET.lists())
        cleaned = {name: [_cleaned(request, name, value) for value in values] for name, values in sent.items()}
        if cleaned == sent:
            return None
        request.GET = request.GET.copy()
        for name, values in cleaned.items():
            request.GET.setlist(name, values)
        request.META["QUERY_STRING"] = request.GET.urlencode()
        is_page = request.method == "GET" and not is_for_programs(request)
        return HttpResponseRedirect(f"?{request.GET.urlencode()}") if is_page else None


def _cleaned(request: HttpRequest, name: str, value: str) -> str:
    if name in _NAMESPACE_PARAMETERS or (name, request.path_info) == ("name", "/namespace"):
        return without_credentials(value)
    return id_without_credentials(value) if storable(value) == value else value
