"""How large an input may be."""

from dataclasses import dataclass

MEGABYTE = 1024 * 1024
SPOOL_BYTES = 8 * MEGABYTE  # a larger temporary file goes to disk


@dataclass(frozen=True)
class Limits:
    event_bytes: int = 64 * MEGABYTE
    request_bytes: int = 256 * MEGABYTE
    nesting: int = 256


def size_in_words(size: int) -> str:
    return f"{size // MEGABYTE} MB" if size and size % MEGABYTE == 0 else f"{size:,} bytes"


def no_room_to_spool(error: OSError) -> str:
    return f"The server cannot hold the request in its temporary folder: {error.strerror}. Send it again."
