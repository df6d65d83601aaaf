"""OTLP wants every refusal in the encoding of its request, even one from before the view, as for want of a token."""

from typing import Any

import msgspec
from django.http import HttpResponse

from graphapp.events.otlp.replies import JSON, PROTOBUF, TRACES_PATH, media_type, status_message


def encode_refusal(scope: dict[str, Any], response: HttpResponse) -> None:
    """The API's own errors are already a google.rpc.Status in JSON."""
    if response.status_code < 400 or response.get("Content-Type") != JSON:
        return
    if not scope["path"].removesuffix("/").endswith(TRACES_PATH):
        return
    if media_type(dict(scope["headers"]).get(b"content-type", b"").decode("latin-1")) == PROTOBUF:
        message = msgspec.json.decode(response.content)["message"]
        response.content, response["Content-Type"] = status_message(PROTOBUF, response.status_code, message), PROTOBUF
