"""Values that many runs share, and that are stored once under their hash."""

from typing import Any

from msgspec import Struct

from graphapp.events.decoding import encode_canonical
from graphapp.util.ids import content_key


class Content(Struct, frozen=True, gc=False):
    key: int
    body: bytes  # JSON


def content_of(value: Any) -> Content:
    body = encode_canonical(value)
    return Content(content_key(body), body)
