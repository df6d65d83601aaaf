"""Logging in and out, and changing one's password."""

import logging
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.forms import AuthenticationForm
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET, require_POST

from graphapp.access import oidc, throttle, users
from graphapp.access.caller import Forbidden
from graphapp.access.grants import BadInput
from graphapp.access.identity import login_is_required
from graphapp.models import User
from graphapp.pages.methods import takes_a_form
from graphapp.queries.links import site_url

logger = logging.getLogger(__name__)

SECONDS_AT_PROVIDER = 900


@takes_a_form
def login_page(request: HttpRequest) -> HttpResponse:
    destination = _destination(request.POST.get("next") or request.GET.get("next"))
    if not login_is_required(request):
        return HttpResponseRedirect(destination)
    if request.method != "POST":
        return _login_form(request, destination)
    name, address = request.POST.get("username", ""), request.META.get("REMOTE_ADDR", "")
    try:
        throttle.count_attempt(name, address)
    except throttle.Throttled as refused:
        response = _login_form(request, destination, str(refused), 429)
        response["Retry-After"] = refused.seconds
        return response
    form = AuthenticationForm(request, request.POST)
    if not form.is_valid():
        logger.warning("A login from %r failed.", address)  # without the name, which may be a misplaced password
        return _login_form(request, destination, "The name or the password is wrong.")
    throttle.forgive(name, address)
    return _log_in(request, form.get_user(), destination)


@require_GET
def oidc_start(request: HttpRequest) -> HttpResponse:
    _require_provider(request)
    destination, callback = _destination(request.GET.get("next")), site_url("login/oidc/callback")
    origin = settings.LINEAGE_PUBLIC_URL.origin
    try:
        response = oidc.start(request, origin + callback if origin else request.build_absolute_uri(callback))
    except oidc.LoginFailed as error:
        return _login_form(request, destination, str(error), error.status)
    request.session["next"] = destination
    if auth.SESSION_KEY not in request.session:
        request.session.set_expiry(SECONDS_AT_PROVIDER)
    return response


@require_GET
def oidc_callback(request: HttpRequest) -> HttpResponse:
    _require_provider(request)
    destination = _destination(request.session.pop("next", None))
    try:
        return _log_in(request, oidc.finish(request), destination)
    except oidc.LoginFailed as error:
        return _login_form(request, destination, str(error), error.status)


@require_POST
def logout(request: HttpRequest) -> HttpResponse:
    request.session.flush()
    return HttpResponseRedirect(site_url("login"))


@takes_a_form
def password_page(request: Any) -> HttpResponse:
    if request.account is None or request.account.oidc_identity:
        raise Forbidden("You did not log in with a password, so there is none to change here.")
    if request.method != "POST":
        return render(request, "access/password.html", {"changed": "changed" in request.GET})
    try:
        _change_password(request, request.account)
    except (BadInput, throttle.Throttled) as error:
        status = 400 if isinstance(error, BadInput) else 429
        return render(request, "access/password.html", {"error": error}, status=status)
    return HttpResponseRedirect(site_url("password", changed=1))


def _change_password(request: Any, user: User) -> None:
    address = request.META.get("REMOTE_ADDR", "")
    throttle.count_attempt(user.username, address)
    if not user.check_password(request.POST.get("current", "")):
        raise BadInput("The current password is wrong.")
    throttle.forgive(user.username, address)
    if request.POST.get("password") != request.POST.get("again"):
        raise BadInput("The two new passwords differ.")
    request.user = users.set_password(user.username, request.POST.get("password", ""))
    auth.update_session_auth_hash(request, request.user)


def _require_provider(request: HttpRequest) -> None:
    if not (settings.LINEAGE_OIDC and login_is_required(request)):
        raise Http404("Single sign-on is not set up on this server.")


def _destination(asked: str | None) -> str:
    """Only our own pages, or a link to the login page could lead anywhere."""
    home = site_url("")
    is_ours = asked and asked.isprintable() and asked.startswith(home) and url_has_allowed_host_and_scheme(asked, None)
    return asked if asked and is_ours else home


def _log_in(request: HttpRequest, user: User, destination: str) -> HttpResponse:
    auth.login(request, user)
    # A fixed end. Django's own would move whenever the session is saved.
    request.session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))
    return HttpResponseRedirect(destination)


def _login_form(request: HttpRequest, destination: str, error: str = "", status: int = 200) -> HttpResponse:
    context = {
        "next": destination,
        "error": error,
        "name": request.POST.get("username", ""),
        "has_provider": settings.LINEAGE_OIDC is not None,
        "has_passwords": User.objects.filter(oidc_identity=None).exists(),
    }
    return render(request, "access/login.html", context, status=status)
