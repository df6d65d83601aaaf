"""Replies as JSON."""

from typing import Any

import msgspec
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.utils.encoders import JSONEncoder


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, str) else JSONEncoder().default(value)


class JsonRenderer(BaseRenderer):
    """Writes the Structs of graphapp.queries.shapes directly, and several times faster than the standard encoder."""

    media_type = "application/json"
    format = "json"
    charset = None
    _encode = msgspec.json.Encoder(enc_hook=_plain).encode

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else self._encode(data)


class IgnoreAccept(DefaultContentNegotiation):
    """A route or its `format` chooses the reply. A 406 would lose a producer's event, as no client retries it."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type
