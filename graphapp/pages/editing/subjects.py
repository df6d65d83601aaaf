"""Edit a dataset, a column or a job, and hide or unhide it."""

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from graphapp.access.caller import Role, current_caller
from graphapp.curation.changes import Target
from graphapp.curation.hiding import hide, unhide
from graphapp.curation.notes import set_note
from graphapp.curation.tags import add_tags, remove_tags, require_column
from graphapp.events.text import storable
from graphapp.ingest.lock import write_transaction
from graphapp.lineage.errors import NotFound
from graphapp.lineage.facts import DatasetRef, JobRef
from graphapp.lineage.hidden import is_hidden
from graphapp.lineage.history import open_history
from graphapp.lineage.node_ids import find_dataset, find_job
from graphapp.lineage.notes import Notes, dataset_notes, job_notes
from graphapp.pages.editing.forms import NoteForm
from graphapp.pages.links import site_url
from graphapp.pages.methods import takes_a_form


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
        find, notes_of = (find_dataset, dataset_notes) if target.kind == "dataset" else (find_job, job_notes)
        named: DatasetRef | JobRef = find(history, target.namespace, target.name)
        require_column(named, target.field)
        notes, hidden = notes_of(history, [named.key])[named.key], is_hidden(target.kind, named.key)
    notes = notes.of_field(target.field) if target.field else notes
    place = {"nodeId": named.id, "namespace": named.namespace, "name": named.name}
    back = site_url(target.kind, **place, tab="schema" if target.field else None)

    action = request.POST.get("action")
    if action in ("hide", "unhide"):
        (hide if action == "hide" else unhide)(target._replace(field=""))
        return redirect(site_url("hidden") if request.POST.get("from") == "hidden" else back)
    initial = {"description": notes.description, "owners": "\n".join(notes.owners)}
    form = NoteForm(request.POST if request.method == "POST" else None, initial=initial, label_suffix="")
    if form.offer(notes.tags, with_owners=not target.field).is_valid():
        _save(target, notes, form)
        return redirect(back)
    context = {
        "target": target,
        "named": named,
        "form": form,
        "back": back,
        "hidden": hidden,
        "may_edit": current_caller().may(Role.WRITE, named.namespace, named.name),
    }
    return render(request, "editing/subject.html", context, status=400 if form.errors else 200)


def _save(target: Target, before: Notes, form: NoteForm) -> None:
    given = form.cleaned_data
    description, owners = given["description"] or None, given.get("owners", "").splitlines()
    with write_transaction():
        if (description, owners) != (before.description, before.owners):
            set_note(target, description, owners)
        if given.get("dropped_tags"):
            remove_tags(target, given["dropped_tags"])
        if given["new_tags"]:
            add_tags(target, given["new_tags"])
