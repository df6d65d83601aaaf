"""The home page: what needs attention and what is there, or how to begin."""

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from graphapp.lineage.catalog.overview import overview
from graphapp.pages.attention_items import TOPICS
from graphapp.pages.cached_health import current_attention
from graphapp.pages.paging import NumberedPage
from graphapp.pages.producers import producers_context
from graphapp.store.history import open_history
from graphapp.util.times import HOUR, now_micros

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
            if (some := topic.findings(attention))
        ]
    archived_at = attention.now if abs(now_micros() - attention.now) > HOUR else None
    return render(request, "home.html", {"overview": found, "topics": topics, "archived_at": archived_at})


@require_safe
def attention_page(request: HttpRequest) -> HttpResponse:
    """All of one topic, of which the home page has the newest."""
    topic = next((topic for topic in TOPICS if topic.key == request.GET.get("topic")), None)
    if topic is None:
        raise BadRequest(f"topic must be one of {', '.join(topic.key for topic in TOPICS)}.")
    page = NumberedPage(request)
    with open_history() as history:
        found = topic.findings(current_attention(history))
        shown, pager = page.cut(found[page.offset :], len(found))
        concerns = [topic.word(history, one) for one in shown]
    return render(request, "attention.html", {"topic": topic, "concerns": concerns, "pager": pager})
