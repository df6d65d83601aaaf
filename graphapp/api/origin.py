"""Producers send no token and any Content-Type, so only its origin tells a foreign web page's post from theirs."""

from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request


def refuse_foreign_origin(request: Request) -> None:
    origin = request.headers.get("Origin")
    # Sec-Fetch-Site holds even where a proxy has rewritten the Host header.
    if origin is None or request.headers.get("Sec-Fetch-Site") == "same-origin":
        return
    if origin.partition("://")[2].lower() != request.get_host().lower():
        raise PermissionDenied(f"A web page at {origin} may not send events to this server.")
