"""The admin's page of how far Kafka's topics are read, and of the messages that were rejected."""

from django.core.exceptions import BadRequest
from django.db.models import Max
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from graphapp.access.caller import Role, current_caller
from graphapp.models import KafkaPosition, RejectedMessage
from graphapp.operations.kafka import rejected_messages
from graphapp.pages.methods import takes_a_form
from graphapp.pages.paging import NumberedPage
from graphapp.queries.links import site_url


@takes_a_form
def kafka_page(request: HttpRequest) -> HttpResponse:
    current_caller().require(Role.ADMIN)
    if request.method == "POST":
        return _download(_number(request, "download")) if "download" in request.POST else _discard(request)
    page, rejected = NumberedPage(request), RejectedMessage.objects.defer("data").order_by("-received_at", "id")
    rows, pager = page.cut(list(rejected[page.offset : page.offset + page.size + 1]))
    context = {
        "positions": KafkaPosition.objects.order_by("topic", "partition"),
        "rows": rows,
        "pager": pager,
        **rejected.aggregate(newest=Max("received_at")),
    }
    return render(request, "upkeep/kafka.html", context)


def _number(request: HttpRequest, name: str) -> int:
    try:
        return int(request.POST[name])
    except (KeyError, ValueError):
        raise BadRequest(f"`{name}` must be a number.") from None


def _download(key: int) -> HttpResponse:
    if (row := rejected_messages.reveal(key)) is None:
        raise Http404("That message is no longer kept.")
    name = f"partition-{row.partition}-offset-{row.offset}.json"
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
    return HttpResponse(bytes(row.data), content_type="application/octet-stream", headers=headers)


def _discard(request: HttpRequest) -> HttpResponse:
    """Only those that the page was drawn with."""
    rejected_messages.discard(_number(request, "discard"))
    return redirect(site_url("admin/kafka"))
