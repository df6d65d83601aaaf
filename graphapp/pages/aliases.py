"""The rules about names: list, suggest, preview, declare and undo them. Plain forms, with no script."""

import uuid
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from graphapp import tasks
from graphapp.access.caller import Forbidden, Role, current_caller
from graphapp.curation.aliases import declaring
from graphapp.curation.aliases.declaring import Kind
from graphapp.curation.aliases.origins import MOST_LINKS, origins_of
from graphapp.curation.aliases.preview import preview
from graphapp.curation.aliases.suggestions import suggest
from graphapp.ingest.aliases import rule_changes
from graphapp.ingest.aliases.rules import Rule
from graphapp.lineage.errors import BadQuestion, NotFound
from graphapp.lineage.node_ids import find_dataset
from graphapp.pages.methods import takes_a_form
from graphapp.pages.paging import NumberedPage
from graphapp.queries.links import site_url
from graphapp.store.history import History, open_history
from graphapp.util.text import storable

_DONE = {"declared": "The rule is declared.", "undone": "The rule is undone."}


class _Form(NamedTuple):
    title: str
    help: str
    labels: tuple[str, ...]  # for declaring.PARTS


_FORMS = {
    Kind.DATASET: _Form(
        "Two datasets",
        "One table under two names, such as DB.T and db.t. It is shown under the first.",
        ("Namespace", "Name", "Other namespace", "Other name"),
    ),
    Kind.NAMESPACE: _Form(
        "Two namespaces",
        "Each name in one, now or later, is the same dataset as that name in the other. The first is shown.",
        ("Namespace", "Other namespace"),
    ),
    Kind.PATTERN: _Form(
        "Dated paths",
        "Such as events/dt=*, events/year=*/month=*/day=*, logs/{yyyy}/{mm}/{dd} or visits_{date}. "
        "The start becomes the dataset, and the rest its partition.",
        ("Namespace", "Pattern"),
    ),
    Kind.CUT: _Form(
        "A wrong link",
        "Neither symlinks nor their spelling join these two names, however often they are sent.",
        ("Namespace", "Name", "Linked namespace", "Linked name"),
    ),
    Kind.JOB: _Form(
        "Two jobs",
        "One job that was renamed or moved. It keeps the runs of both names, and is shown under the first.",
        ("Namespace", "Name", "Other namespace", "Other name"),
    ),
}


def _missing_as_404(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, **parts: Any) -> HttpResponse:
        try:
            return view(request, **parts)
        except NotFound as error:
            raise Http404(str(error)) from None

    return guarded


def _parts(query: QueryDict) -> list[str]:
    return [storable(query.get(part, "")) for part in Rule._fields]


def _preview_url(rule: Rule) -> str:
    return site_url("aliases/new", **rule._asdict(), preview=1)


def _render(request: HttpRequest, tab: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
    frame = {"tab": tab, "is_admin": current_caller().may_somewhere(Role.ADMIN), "applied": rule_changes.is_done()}
    return render(request, f"aliases/{tab}.html", frame | context, status=status)


@require_safe
@_missing_as_404
def rules_page(request: HttpRequest) -> HttpResponse:
    """All rules, or with `namespace` and `name`, one dataset's names and the rules behind them."""
    page = NumberedPage(request)
    with open_history() as history:
        aliases = [(alias, declaring.rule_of(alias)) for alias in declaring.list_aliases()]
        context = _dataset_context(history, request.GET) if "name" in request.GET else {}
        rows = [
            (alias, rule, declaring.in_words(rule), declaring.may(Role.ADMIN, rule))
            for alias, rule in aliases
            if not context or rule in context["origins"].rules
        ]
        rows, pager = page.cut(rows[page.offset : page.offset + page.size + 1], len(rows))
        done = _DONE.get(request.GET.get("done", ""))
        return _render(request, "rules", {**context, "rows": rows, "pager": pager, "done": done})


def _dataset_context(history: History, query: QueryDict) -> dict[str, Any]:
    dataset = find_dataset(history, query.get("namespace", ""), query.get("name", ""))
    origins = origins_of(history, dataset)
    cuts = [Rule(Kind.CUT, *source[:2], *target[:2]) for source, target in origins.symlinks]
    cuts += [
        cut for source, target in origins.spellings if (cut := Rule(Kind.CUT, *source[:2], *target[:2])) not in cuts
    ]
    return {
        "dataset": dataset,
        "origins": origins,
        "symlinks": [(cut, declaring.may(Role.ADMIN, cut) and _preview_url(cut)) for cut in cuts],
        "maybe_more_symlinks": len(cuts) >= MOST_LINKS,
    }


@require_safe
def suggestions_page(request: HttpRequest) -> HttpResponse:
    with open_history() as history:
        found, truncated = suggest(history) if current_caller().may_somewhere(Role.ADMIN) else ([], False)
        rows = [(one, declaring.in_words(one.rule), _preview_url(one.rule)) for one in found]
        return _render(request, "suggestions", {"rows": rows, "truncated": truncated})


@takes_a_form
@_missing_as_404
def new_rule_page(request: HttpRequest) -> HttpResponse:
    """The form sends a GET for the preview, and only the preview has the button that posts."""
    query = request.POST if "kind" in request.POST else request.GET
    given = Rule(*_parts(query))
    kind = Kind(given.kind) if given.kind in Kind.values else Kind.DATASET
    labels = zip(declaring.PARTS[kind], _FORMS[kind].labels, strict=True)
    context: dict[str, Any] = {
        "kind": kind.value,
        "kinds": [(key.value, form.title) for key, form in _FORMS.items()],
        "form": _FORMS[kind],
        "noun": "job" if kind == Kind.JOB else "dataset",
        "fields": [(part, label, getattr(given, part)) for part, label in labels],
    }
    try:
        if request.method == "POST":
            declaring.declare(declaring.make_rule(*given))
            return _changed("declared")
        if "preview" in query:
            rule = declaring.make_rule(*given)
            with open_history() as history:
                # In the address, because a browser would change the line breaks in a field.
                context |= {"declare_url": site_url("aliases/new", **rule._asdict()), "preview": preview(history, rule)}
    except (BadQuestion, Forbidden) as error:
        return _render(request, "new", context | {"error": error}, 403 if isinstance(error, Forbidden) else 400)
    return _render(request, "new", context)


@require_POST
@_missing_as_404
def undo_rule(request: HttpRequest, id: uuid.UUID) -> HttpResponse:
    declaring.undo(id)
    return _changed("undone")


def _changed(done: str) -> HttpResponse:
    tasks.start_applying_rules()
    return HttpResponseRedirect(site_url("aliases", done=done), status=303)
