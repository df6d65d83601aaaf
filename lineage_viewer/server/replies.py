"""Replies that the server gives by itself, outside the API's views."""

from django.http import HttpResponse, JsonResponse


class Refused(Exception):
    """The request ends with this reply before Django sees it."""

    def __init__(self, response: HttpResponse) -> None:
        self.response = response


def refusal(status: int, message: str) -> JsonResponse:
    """An error in the API's shape. A 503 tells the client to try again."""
    headers = {"Retry-After": "1"} if status == 503 else {}
    return JsonResponse({"code": status, "message": message}, status=status, headers=headers)
