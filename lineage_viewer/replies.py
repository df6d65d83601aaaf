"""Replies that the server gives by itself, outside the API's views."""

from django.db import DatabaseError, InterfaceError, connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache


def refusal(status: int, message: str) -> JsonResponse:
    """An error in the API's shape. A 503 tells the client to try again."""
    headers = {"Retry-After": "1"} if status == 503 else {}
    return JsonResponse({"code": status, "message": message}, status=status, headers=headers)


@never_cache
def health(request: HttpRequest) -> JsonResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except (DatabaseError, InterfaceError):
        return refusal(503, "The database does not answer.")
    return JsonResponse({"status": "ok"})
