"""The pages on which edges and entity types are declared."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from graphapp.access.caller import Forbidden, Role, current_caller
from graphapp.entities.conventions import RUNS, SPANS
from graphapp.entities.declarations import may_declare, merged_sets, remove_declaration
from graphapp.entities.declared_edges import Revision, remove_edge, revisions
from graphapp.lineage.errors import LineageError
from graphapp.pages.details.listing import Context
from graphapp.pages.methods import takes_a_form
from graphapp.pages.paging import NumberedPage
from graphapp.pages.services.forms import DeclarationForm, EdgeForm
from graphapp.queries.links import site_url
from graphapp.store.history import open_history
from graphapp.util.text import storable
from graphapp.util.times import now_micros

_RELATIONS = ("owns", "depends_on", "calls", "reads", "writes", "part_of", "runs_on")
_DONE = {"saved": "Saved.", "removed": "Removed."}


@takes_a_form
def edges_page(request: HttpRequest) -> HttpResponse:
    caller = current_caller()
    with open_history() as history:
        by_edge: dict[str, list[Revision]] = {}
        for revision in revisions(history, caller):
            by_edge.setdefault(revision.id, []).append(revision)
    edges = [sorted(some, key=lambda one: -one.revision) for some in by_edge.values()]
    page = NumberedPage(request)
    shown, pager = page.cut(edges[page.offset :], len(edges))
    asked = {name: storable(request.GET.get(name, "")) for name in request.GET if name in EdgeForm.base_fields}
    revised = next((newest for newest, *_ in edges if _identity(newest).items() <= asked.items()), None)
    types = {one.entity_type for some in merged_sets(caller).values() for one in some} | {"owner", "job", "dataset"}
    context = {
        "edges": [(some, _standing(some[0]), site_url("services/edges", **_identity(some[0]))) for some in shown],
        "pager": pager,
        "revised": revised,
        "suggestions": {"entity-types": sorted(types), "relations": _RELATIONS},
        "may_change": caller.may_somewhere(Role.WRITE),
    }
    blank = EdgeForm(initial=asked | (EdgeForm.values_of(revised) if revised else {}))
    return _serve(request, "edges", blank, lambda: remove_edge(storable(request.POST["remove"])), context)


@takes_a_form
def declarations_page(request: HttpRequest) -> HttpResponse:
    caller = current_caller()
    sets = merged_sets(caller)
    namespaces = sorted({grant.namespace for grant in caller.grants if grant.namespace})
    named = (f"{kind}:{namespace}" for namespace in namespaces for kind in (SPANS, RUNS))
    sources = [source for source in dict.fromkeys([*sets, *named]) if may_declare(caller, source)]
    context = {
        "sets": [(source, [(one, may_declare(caller, one.source)) for one in some]) for source, some in sets.items()],
        "suggestions": {"sources": sources},
        "may_change": bool(sources),
    }
    blank = DeclarationForm(initial={"source": sources[0]} if sources and not may_declare(caller, "") else {})

    def remove() -> None:
        remove_declaration(storable(request.POST["remove"]), storable(request.POST.get("source", "")))

    return _serve(request, "declarations", blank, remove, context)


def _serve(
    request: HttpRequest, name: str, form: EdgeForm | DeclarationForm, remove: Callable[[], object], context: Context
) -> HttpResponse:
    """A change that is refused comes back with its reason, and with what was typed."""
    refusal, status = "", 200
    if request.method == "POST":
        status = 400
        try:
            if "remove" in request.POST:
                remove()
                return redirect(site_url(f"services/{name}", done="removed"))
            form = type(form)(request.POST)
            if form.is_valid():
                form.save()
                return redirect(site_url(f"services/{name}", done="saved"))
        except LineageError as error:
            refusal = str(error)
        except Forbidden as error:
            refusal, status = str(error), 403
    done = _DONE.get(request.GET.get("done", ""))
    return render(
        request, f"services/{name}.html", context | {"form": form, "refusal": refusal, "done": done}, status=status
    )


def _identity(edge: Revision) -> dict[str, str]:
    ends = {"src_type": edge.src.type, "src_id": edge.src.id, "dst_type": edge.dst.type, "dst_id": edge.dst.id}
    return {**ends, "rel_type": edge.rel_type, "provenance": edge.provenance}


def _standing(edge: Revision) -> str:
    now = now_micros()
    return "not yet valid" if edge.valid_from > now else "ended" if (edge.valid_until or now + 1) <= now else ""
