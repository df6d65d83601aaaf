"""The one place where a request is let in. It runs before routing, so a new route is closed until it is named here."""

import logging
from collections.abc import Iterator
from contextlib import nullcontext
from copy import copy
from typing import Any

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect, QueryDict
from django.http.response import StreamingHttpResponse
from django.middleware.csrf import CsrfViewMiddleware

from graphapp.access import known_tokens
from graphapp.access.caller import LOCAL, Caller, Forbidden, Role, acting_as
from graphapp.access.deadline import deadline, why_stopped
from graphapp.access.identity import STRANGER, bearer_token, identify, login_is_required
from graphapp.access.sessions import SessionStore
from graphapp.access.tokens import BadToken
from graphapp.ingest.receiving import spool
from graphapp.models import User
from graphapp.models.db.errors import is_outage
from graphapp.pages import errors
from graphapp.queries.links import site_url
from lineage_viewer.server.middleware import SAFE_METHODS, Handler
from lineage_viewer.server.replies import refusal

logger = logging.getLogger(__name__)

# Static files are served before the gate.
NEED_NO_LOGIN = frozenset({"/healthz", "/login", "/login/oidc", "/login/oidc/callback"})
NEED_NO_ROLE = frozenset({"/logout", "/password"})
EVENT_ROUTES = frozenset({"/api/v1/lineage", "/api/v1/lineage/batch"})
# Their body is a question.
ASKED_BY_POST = frozenset({"/api/v1/check", "/api/v1/check/", "/check"})


class Gate:
    """Sets `request.caller`, and `request.account`: the User of a session, or None."""

    def __init__(self, get_response: Handler) -> None:
        self._get_response = get_response
        self._csrf = CsrfViewMiddleware(get_response)

    def __call__(self, request: Any) -> HttpResponseBase:
        response: HttpResponseBase | None = admit(request)
        if response is None:
            # A streamed reply is read after this, so the deadline never cuts an export short.
            is_question = _only_reads(request) and request.path_info not in NEED_NO_LOGIN
            with acting_as(request.caller), deadline() if is_question else nullcontext():
                response = self._get_response(request)
        if request.caller is not LOCAL:
            response.setdefault("Cache-Control", "no-store")
            if isinstance(response, StreamingHttpResponse):
                response.streaming_content = _streamed_as(request.caller, iter(response))
        return response

    def process_view(self, request: Any, view: Any, args: Any, kwargs: Any) -> HttpResponseBase | None:
        """DRF exempts its views from the CSRF check, which a request that rides on a session needs."""
        if request.account is None or not getattr(view, "csrf_exempt", False):
            return None
        # The token must be in the header: looking for it in a form would use up an upload's body.
        bodiless = copy(request)
        bodiless.POST = QueryDict()
        return self._csrf.process_view(bodiless, self._get_response, (), {})

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Forbidden):
            return errors.forbidden(request, error)
        if stop := why_stopped(error):
            return errors.stopped(request, stop)
        if isinstance(error, MemoryError):
            logger.error("The server ran out of memory.")
            return refusal(503, "The server has too little memory for this request just now. Send it again.")
        return _unavailable(request, error) if is_outage(error) else None


def admit(request: Any) -> HttpResponse | None:
    """Identify the caller, and return the refusal if there is one."""
    request.caller, request.account = STRANGER, None
    if request.path_info in NEED_NO_LOGIN:
        return None
    try:
        request.caller, request.account = _identify(request)
    except BadToken as error:
        return _unauthorized(str(error), 'Bearer realm="Lineage Viewer", error="invalid_token"')
    except Error as error:
        if not is_outage(error):
            raise
        return _unavailable(request, error)
    if request.caller is STRANGER:
        return _ask_for_login(request)
    role = Role.READ if _only_reads(request) else Role.WRITE
    if request.caller.may_somewhere(role) or request.path_info in NEED_NO_ROLE:
        return None
    return errors.forbidden(request, Forbidden(f"This needs the {role.name.lower()} role, which you do not have."))


def _only_reads(request: HttpRequest) -> bool:
    return request.method in SAFE_METHODS or (request.method == "POST" and request.path_info in ASKED_BY_POST)


def _identify(request: HttpRequest) -> tuple[Caller, User | None]:
    """Posts of events and scrapes of metrics must get through an outage, so for them a remembered token will do."""
    route, secret = request.path_info.rstrip("/"), bearer_token(request)
    is_post = request.method == "POST" and route in EVENT_ROUTES
    if secret is None or not (is_post or route == "/metrics") or not login_is_required(request):
        return identify(request)
    caller, is_confirmed = known_tokens.caller_with(secret, ask_database=not spool.database_is_down.is_set())
    if is_post and not is_confirmed:
        spool.note_outage("The database does not answer.")  # the import of the spool checks the token
    return caller, None


def admit_large_body(request: Any) -> HttpResponse | None:
    """Asked before the body is read, so that a stranger cannot fill the disk with one."""
    request.session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    if request.path_info in NEED_NO_LOGIN | NEED_NO_ROLE:
        return refusal(413, "The request is too large for this address.")
    return admit(request)


def _ask_for_login(request: HttpRequest) -> HttpResponse:
    # Browsers send this header when they open an address, such as the API's docs or an export.
    opened = request.method == "GET" and "Upgrade-Insecure-Requests" in request.headers
    if errors.is_for_programs(request) and not opened:
        return _unauthorized("Send a token, as 'Authorization: Bearer TOKEN'.", 'Bearer realm="Lineage Viewer"')
    return HttpResponseRedirect(site_url("login", next=request.get_full_path() if request.method == "GET" else None))


def _unauthorized(message: str, challenge: str) -> HttpResponse:
    response = refusal(401, message)
    response["WWW-Authenticate"] = challenge
    return response


def _unavailable(request: HttpRequest, error: Exception) -> HttpResponse:
    """Never a 401, after which a client would not try again."""
    logger.warning("The database is unavailable: %s", error)
    return errors.unavailable(request, error)


def _streamed_as(caller: Caller, parts: Iterator[bytes]) -> Iterator[bytes]:
    """A streamed reply reads the database after the middleware has returned."""
    while True:
        with acting_as(caller):
            part = next(parts, None)
        if part is None:
            return
        yield part
