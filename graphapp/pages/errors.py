"""Error pages. They read nothing from the database, which may be what failed."""

from django.conf import settings
from django.core.exceptions import BadRequest, TooManyFieldsSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from graphapp.access.deadline import Stopped
from graphapp.models.db.errors import store_trouble


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    # Only our own BadRequest is written for users; Django's other causes may name settings.
    cause = str(exception) if isinstance(exception, BadRequest) else ""
    if isinstance(exception, TooManyFieldsSent):
        cause = f"The request has more fields than the limit of {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,}."
    return _reply(request, 400, "This request is not valid", cause or "The server could not read the request.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _reply(request, 403, "Not allowed", str(exception) or "You may not see or do this.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    # The URL resolver's exception carries its list of patterns, not a message.
    cause = exception.args[0] if exception.args and isinstance(exception.args[0], str) else ""
    return _reply(request, 404, "Not found", cause or f"There is nothing at {request.path}.")


def server_error(request: HttpRequest) -> HttpResponse:
    return _reply(request, 500, "The server failed", "Something went wrong on the server. Its log has the cause.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return _reply(request, 403, "Not allowed", f"The CSRF check failed: {reason} Reload the page and try again.")


def unavailable(request: HttpRequest, error: Exception) -> HttpResponse:
    response = _reply(request, 503, "The database does not answer", f"{store_trouble(error)} Send the request again.")
    response["Retry-After"] = "1"
    return response


def stopped(request: HttpRequest, stop: Stopped) -> HttpResponse:
    return _reply(request, stop.status, "This takes too long", str(stop))


def is_for_programs(request: HttpRequest) -> bool:
    return request.path_info.startswith(("/api/", "/v1/", "/metrics"))


def _reply(request: HttpRequest, status: int, title: str, message: str) -> HttpResponse:
    if is_for_programs(request):
        return JsonResponse({"code": status, "message": message}, status=status)
    return render(request, "error.html", {"status": status, "title": title, "message": message}, status=status)
