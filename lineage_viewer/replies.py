"""Replies that the server gives by itself, outside the API's views."""

from django.http import JsonResponse


def refusal(status: int, message: str) -> JsonResponse:
    """An error in the API's shape. A 503 tells the client to try again."""
    headers = {"Retry-After": "1"} if status == 503 else {}
    return JsonResponse({"code": status, "message": message}, status=status, headers=headers)
