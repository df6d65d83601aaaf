"""The home page, with incidents and what is there or with how to begin, and the lists of what needs attention."""

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.safestring import SafeString
from django.views.decorators.http import require_safe

from graphapp.curation.dismissing import set_dismissed
from graphapp.lineage.catalog.overview import overview
from graphapp.lineage.errors import LineageError, NotFound
from graphapp.lineage.incidents.incidents import unresolved_incidents
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.quality.attention import Attention
from graphapp.pages.attention_items import TOPICS
from graphapp.pages.methods import takes_a_form
from graphapp.pages.paging import NumberedPage
from graphapp.pages.producers import producers_context
from graphapp.queries.incidents import SYMPTOMS_IN_A_LIST, summaries
from graphapp.queries.links import site_url
from graphapp.store.history import History, open_history
from graphapp.store.shared_answers import SharedAnswer
from graphapp.util.times import SECOND

SHOWN_INCIDENTS = 8
SHOWN_PER_TOPIC = 4


_content: SharedAnswer[SafeString | None] = SharedAnswer(kept_for=SECOND)
_notices: SharedAnswer[dict[str, SafeString]] = SharedAnswer()


@require_safe
def home_page(request: HttpRequest) -> HttpResponse:
    arrived_at = getattr(request, "scope", {}).get("arrived_at")  # it may have waited for a thread since
    if (content := _content.get(_draw_content, arrived_at)) is None:
        return render(request, "welcome.html", producers_context(request))
    return render(request, "home.html", {"content": content, **_notices.get(_draw_notices, arrived_at)})


def _draw_notices(history: History) -> dict[str, SafeString]:
    return {name: render_to_string(f"includes/{name}.html") for name in ("notices", "failing_alerts")}


def _draw_content(history: History) -> SafeString | None:
    """All who have the same rights get it, so it is drawn without the request."""
    if (found := overview(history)) is None:
        return None
    sight = Sight(history, None)
    unresolved = unresolved_incidents(sight)
    incidents = summaries(sight, unresolved[:SHOWN_INCIDENTS], SYMPTOMS_IN_A_LIST)
    context = {"overview": found, "incidents": incidents, "more": len(unresolved[SHOWN_INCIDENTS:])}
    return render_to_string("includes/overview.html", context)


@takes_a_form
def attention_page(request: HttpRequest) -> HttpResponse:
    """The newest of each topic, or all of one, or all that is dismissed."""
    if request.method == "POST":
        return _set_dismissed(request)
    if not request.GET.get("topic"):
        return _all_topics_page(request)
    if request.GET.get("topic") == "dismissed":
        return _dismissed_page(request)
    topic = next((topic for topic in TOPICS if topic.key == request.GET.get("topic")), None)
    if topic is None:
        raise BadRequest(f"topic must be one of {', '.join(topic.key for topic in TOPICS)}, dismissed.")
    page = NumberedPage(request)
    with open_history() as history:
        found = Attention(history)
        shown, pager = page.cut(
            found.entries(topic.name, slice(page.offset, page.offset + page.size)), found.count(topic.name)
        )
        concerns = [topic.word(found.sight, one) for one in shown]
    return render(request, "attention.html", {"topic": topic, "concerns": concerns, "pager": pager})


def _all_topics_page(request: HttpRequest) -> HttpResponse:
    with open_history() as history:
        found = Attention(history)
        topics = [
            (topic, [topic.word(found.sight, one) for one in some], found.count(topic.name) - len(some))
            for topic in TOPICS
            if (some := found.entries(topic.name, slice(SHOWN_PER_TOPIC)))
        ]
    return render(request, "attention.html", {"topics": topics, "dismissed": len(found.dismissed)})


def _dismissed_page(request: HttpRequest) -> HttpResponse:
    page, topics = NumberedPage(request), {topic.name: topic for topic in TOPICS}
    with open_history() as history:
        found = Attention(history)
        shown, pager = page.cut(found.dismissed[page.offset :], len(found.dismissed))
        rows = [(topics[name], [topics[name].word(found.sight, entry)], row) for name, entry, row in shown]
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
    return redirect(back if url_has_allowed_host_and_scheme(back, {request.get_host()}) else site_url("attention"))
