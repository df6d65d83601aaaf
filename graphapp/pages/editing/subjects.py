"""Edit a dataset, a column or a job, and hide or unhide it."""

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from graphapp.access.caller import Role, current_caller
from graphapp.curation.changes import Target
from graphapp.curation.hiding import hide, unhide
from graphapp.curation.notes import set_description, set_owners
from graphapp.curation.tags import add_tags, remove_tags, require_column
from graphapp.lineage.catalog.hidden import is_hidden
from graphapp.lineage.errors import NotFound
from graphapp.lineage.node_ids import find_dataset, find_job
from graphapp.pages.editing.forms import NoteForm
from graphapp.pages.methods import takes_a_form
from graphapp.queries.links import site_url
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.history import History, open_history
from graphapp.store.notes import Notes, dataset_notes, job_notes, notes_by_name
from graphapp.store.write_lock import write_transaction
from graphapp.util.text import storable

_HIDING = {"hide": hide, "unhide": unhide}


@takes_a_form
def edit_page(request: HttpRequest) -> HttpResponse:
    kind, namespace, name, field = (storable(request.GET.get(part, "")) for part in Target._fields)
    if kind not in ("dataset", "job") or not (namespace and name) or (field and kind == "job"):
        raise BadRequest("The address must give a kind (dataset or job), a namespace, a name, and perhaps a field.")
    try:
        return _edit(request, Target(kind, namespace, name, field))
    except NotFound as error:
        raise Http404(str(error)) from None


def _edit(request: HttpRequest, target: Target) -> HttpResponse:
    with open_history() as history:
        find = find_dataset if target.kind == "dataset" else find_job
        named: DatasetRef | JobRef = find(history, target.namespace, target.name)
        require_column(named, target.field)
        notes, hidden = _notes_of(history, target, named), is_hidden(target.kind, named.key)
        by_name = notes_by_name(named.key, target.field) if target.kind == "dataset" else {}
    place = {"nodeId": named.id, "namespace": named.namespace, "name": named.name}
    back = site_url(target.kind, **place, tab="schema" if target.field else None)

    form = NoteForm(request.POST if request.method == "POST" else None, _texts(notes))
    if form.offer(notes.tags, with_owners=not target.field).is_valid():
        action = request.POST.get("action", "")
        with write_transaction():
            if action not in _HIDING or form.was_shown:
                _save(target, named, form)
            if action in _HIDING and not form.conflicts:
                _HIDING[action](target._replace(field=""))
        if not form.conflicts:
            return redirect(site_url("hidden") if request.POST.get("from") == "hidden" else back)
    context = {
        "target": target,
        "named": named,
        "form": form,
        "back": back,
        "hidden": hidden,
        "notes_by_name": list(by_name.items()) if by_name.keys() - {(target.namespace, target.name)} else [],
        "may_edit": current_caller().may(Role.WRITE, named.namespace, named.name),
    }
    return render(request, "editing/subject.html", context, status=form.status)


def _notes_of(history: History, target: Target, named: DatasetRef | JobRef) -> Notes:
    notes = (dataset_notes if target.kind == "dataset" else job_notes)(history, [named.key])[named.key]
    return notes.of_field(target.field) if target.field else notes


def _texts(notes: Notes) -> dict[str, str | None]:
    return {"description": notes.description, "owners": "\n".join(notes.owners)}


def _save(target: Target, named: DatasetRef | JobRef, form: NoteForm) -> None:
    """Under the write lock, so that nobody saves between the comparison and the change."""
    changes = form.changes_to(_texts(_notes_of(History(), target, named)))
    if form.conflicts:
        return
    if "description" in changes:
        set_description(target, changes["description"])
    if "owners" in changes:
        set_owners(target, changes["owners"].splitlines())
    if dropped := form.cleaned_data.get("dropped_tags"):
        remove_tags(target, dropped)
    if added := form.cleaned_data["new_tags"]:
        add_tags(target, added)
