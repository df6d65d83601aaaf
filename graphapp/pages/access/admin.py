"""The admin pages. graphapp.access decides what each admin may change."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_safe

from graphapp.access import grants, tokens, users
from graphapp.access.caller import Caller, Forbidden, Grant, Role, current_caller
from graphapp.access.grants import BadInput
from graphapp.access.identity import login_is_required
from graphapp.ingest.receiving import held_events
from graphapp.models import AuditEntry, User
from graphapp.pages.methods import takes_a_form
from graphapp.pages.paging import NumberedPage
from graphapp.queries.links import site_url
from graphapp.util.text import storable
from graphapp.util.times import DAY, SECOND, now_micros

LIFETIMES = {"7": "In 7 days", "30": "In 30 days", "90": "In 90 days", "365": "In a year", "never": "Never"}
NO_PLACE = ("", "")
USER_CHANGES = {
    "create": "Created",
    "give": "Gave the role to",
    "take": "Took the role from",
    "password": "Set the password of",
    "disable": "Disabled",
    "enable": "Enabled",
    "delete": "Deleted",
}


@takes_a_form
def tokens_page(request: HttpRequest) -> HttpResponse:
    _admin()
    form, secret, error = request.POST, "", None
    try:
        if form.get("action") in ("revoke", "allow", "discard", "take"):
            _change_token(form)
            return HttpResponseRedirect(site_url("admin/tokens"))
        if request.method == "POST":
            # No redirect follows, since the secret would have to be kept somewhere until then.
            secret = tokens.create(form.get("name", ""), _grants_in(form) | _outputs_in(form), _expiry_in(form))
    except (BadInput, Forbidden) as refusal:
        error = refusal
    listed = tokens.listed()
    rows = [(token, tokens.state_of(token), _with_written_forms(token.grants)) for token in listed]
    held = [(token, one, grants.encode([one.grant])) for token in listed for one in held_events.waiting(token)]
    outputs = _places_in(form if error else QueryDict(), "output_")
    return _page(request, "tokens", error, rows=rows, held=held, outputs=outputs, secret=secret, lifetimes=LIFETIMES)


def _change_token(form: QueryDict) -> None:
    token_id = form.get("id", "")
    if form["action"] == "revoke":
        tokens.revoke(token_id)
        return
    granted = _grant_named_by(form.get("grant", ""))
    if form["action"] == "allow":
        held_events.release(tokens.give(token_id, granted))
    elif form["action"] == "take":
        tokens.take(token_id, granted)
    else:
        for grant in granted:
            held_events.discard(tokens.find(token_id), grant.namespace)


@takes_a_form
def users_page(request: HttpRequest) -> HttpResponse:
    caller, error, done = _admin(), None, ""
    if request.method == "POST":
        try:
            done = _change_user(request.POST)
        except (BadInput, Forbidden) as refusal:
            error = refusal
    rows = [
        (user, user.last_login and int(user.last_login.timestamp() * SECOND), _grants_shown(caller, user))
        for user in User.objects.order_by("username")
    ]
    return _page(request, "users", error, rows=rows, done=done, no_place=[NO_PLACE])


@require_safe
def audit_page(request: HttpRequest) -> HttpResponse:
    caller, page = _admin(), NumberedPage(request)
    entries = AuditEntry.objects.order_by("-time", "-id")
    if not caller.may(Role.ADMIN):  # others' entries name things anywhere
        entries = entries.filter(actor=caller.name)
    if text := storable(request.GET.get("q", "")[:200]):
        entries = (
            entries.filter(actor__icontains=text)
            | entries.filter(action__icontains=text)
            | entries.filter(subject__icontains=text)
        )
    rows, pager = page.cut(list(entries[page.offset : page.offset + page.size + 1]))
    return _page(request, "audit", None, rows=rows, pager=pager, text=text)


def _admin() -> Caller:
    caller = current_caller()
    if not caller.may_somewhere(Role.ADMIN):
        raise Forbidden("This page is for admins.")
    return caller


def _page(request: HttpRequest, name: str, error: Exception | None, **context: Any) -> HttpResponse:
    typed = request.POST if error and request.POST.get("action") == "create" else QueryDict()
    context |= {
        "error": error,
        "typed": typed,
        "places": _places_in(typed),
        "roles": grants.ROLE_NAMES,
        "is_open": not login_is_required(request),
    }
    status = 200 if error is None else 403 if isinstance(error, Forbidden) else 400
    return render(request, f"access/{name}.html", context, status=status)


def _change_user(form: QueryDict) -> str:
    action, name = form.get("action", ""), form.get("name", "")
    match action:
        case "create":
            users.create(name, form.get("password", ""), _grants_in(form))
        case "give":
            users.give(name, _grants_in(form))
        case "take":
            users.take(name, _grant_named_by(form.get("grant", "")))
        case "password":
            users.set_password(name, form.get("password", ""))
        case "disable" | "enable":
            users.set_active(name, action == "enable")
        case "delete":
            users.delete(name)
        case _:
            raise BadInput("The form names no action.")
    return f"{USER_CHANGES[action]} {name}."


def _grants_shown(caller: Caller, user: User) -> list[tuple[Grant, str]]:
    return [pair for pair in _with_written_forms(user.grants) if grants.administers(caller, frozenset(pair[:1]))]


def _with_written_forms(stored: str) -> list[tuple[Grant, str]]:
    """The written form, unlike a namespace, survives being a form's value."""
    return [(grant, grants.encode([grant])) for grant in grants.in_order(grants.decode(stored))]


def _grant_named_by(written: str) -> frozenset[Grant]:
    try:
        return grants.decode(written)
    except (ValueError, RecursionError):
        raise BadInput("The form names no role.") from None


def _places_in(form: QueryDict, kind: str = "") -> list[tuple[str, str]]:
    namespaces = form.getlist(f"{kind}namespace")
    places = zip(namespaces, [*form.getlist(f"{kind}prefix"), *[""] * len(namespaces)], strict=False)
    return [place for place in places if any(place)] or [NO_PLACE]


def _grants_in(form: QueryDict) -> frozenset[Grant]:
    role = form.get("role", "")
    return frozenset(grants.make_grant(role, namespace or None, prefix) for namespace, prefix in _places_in(form))


def _outputs_in(form: QueryDict) -> frozenset[Grant]:
    return frozenset(grants.make_grant("output", *place) for place in _places_in(form, "output_") if any(place))


def _expiry_in(form: QueryDict) -> int | None:
    days = form.get("expires", "")
    if days not in LIFETIMES:
        raise BadInput("Choose when the token expires.")
    return None if days == "never" else now_micros() + int(days) * DAY
