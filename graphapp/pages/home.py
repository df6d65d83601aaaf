"""The home page: what needs attention and what is there, or how to begin."""

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_safe

from graphapp.curation.dismissing import set_dismissed
from graphapp.lineage.catalog.overview import overview
from graphapp.lineage.errors import LineageError, NotFound
from graphapp.pages.attention_items import TOPICS
from graphapp.pages.cached_health import current_attention
from graphapp.pages.methods import takes_a_form
from graphapp.pages.paging import NumberedPage
from graphapp.pages.producers import producers_context
from graphapp.queries.links import site_url
from graphapp.store.history import open_history

SHOWN_PER_TOPIC = 4


@require_safe
def home_page(request: HttpRequest) -> HttpResponse:
    with open_history() as history:
        found = overview(history)
        if found is None:
            return render(request, "welcome.html", producers_context(request))
        attention = current_attention(history)
        topics = [
            (topic, [topic.word(history, one) for one in some[:SHOWN_PER_TOPIC]], len(some[SHOWN_PER_TOPIC:]))
            for topic in TOPICS
            if (some := attention.findings(topic.name))
        ]
    return render(request, "home.html", {"overview": found, "topics": topics, "dismissed": len(attention.dismissed)})


@takes_a_form
def attention_page(request: HttpRequest) -> HttpResponse:
    """All of one topic, of which the home page has the newest, or all that is dismissed."""
    if request.method == "POST":
        return _set_dismissed(request)
    if request.GET.get("topic") == "dismissed":
        return _dismissed_page(request)
    topic = next((topic for topic in TOPICS if topic.key == request.GET.get("topic")), None)
    if topic is None:
        raise BadRequest(f"topic must be one of {', '.join(topic.key for topic in TOPICS)}, dismissed.")
    page = NumberedPage(request)
    with open_history() as history:
        found = current_attention(history).findings(topic.name)
        shown, pager = page.cut(found[page.offset :], len(found))
        concerns = [topic.word(history, one) for one in shown]
    return render(request, "attention.html", {"topic": topic, "concerns": concerns, "pager": pager})


def _dismissed_page(request: HttpRequest) -> HttpResponse:
    page, topics = NumberedPage(request), {topic.name: topic for topic in TOPICS}
    with open_history() as history:
        found = current_attention(history).dismissed
        shown, pager = page.cut(found[page.offset :], len(found))
        rows = [(topics[name], [topics[name].word(history, finding)], row) for name, finding, row in shown]
    return render(request, "dismissed.html", {"rows": rows, "pager": pager})


def _set_dismissed(request: HttpRequest) -> HttpResponse:
    """The entry is in the address, because a browser would change the line breaks in a field."""
    try:
        set_dismissed(request.GET.get("topic", ""), request.GET.get("nodeId", ""), "restore" not in request.POST)
    except NotFound as error:
        raise Http404(str(error)) from None
    except LineageError as error:
        raise BadRequest(str(error)) from None
    back = request.headers.get("Referer", "")
    return redirect(back if url_has_allowed_host_and_scheme(back, {request.get_host()}) else site_url(""))
