"""Replies as JSON."""

from typing import Any

import msgspec
from rest_framework.renderers import BaseRenderer
from rest_framework.utils.encoders import JSONEncoder


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, str) else JSONEncoder().default(value)


class JsonRenderer(BaseRenderer):
    """Writes the Structs of graphapp.api.shapes directly, and several times faster than the standard encoder."""

    media_type = "application/json"
    format = "json"
    charset = None
    _encode = msgspec.json.Encoder(enc_hook=_plain).encode

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else self._encode(data)
