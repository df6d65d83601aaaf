"""Bring text to UTF-8, and refuse what could only be guessed at."""

import codecs
import re
from collections.abc import Iterable, Iterator

from graphapp.events.files.window import Window

# With no byte-order mark, the NULs around the first characters tell. UTF-32 comes first: its marks extend UTF-16's.
_WIDE_ENCODINGS = {
    "utf-32-le": re.compile(rb"\xff\xfe\0\0|[^\0]\0\0\0[^\0]\0\0\0"),
    "utf-32-be": re.compile(rb"\0\0\xfe\xff|\0\0\0[^\0]\0\0\0[^\0]"),
    "utf-16-le": re.compile(rb"\xff\xfe|[^\0]\0[^\0]\0"),
    "utf-16-be": re.compile(rb"\xfe\xff|\0[^\0]\0[^\0]"),
}
# Western text has a letter or two beyond ASCII in a row. More is Cyrillic, Greek, Chinese or the like.
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{3}|[\x81\x8d\x8f\x90\x9d]")  # the five are no character in Windows-1252
_KEEP_INVALID = "lineage-viewer-keep-invalid"
# An undecodable unit becomes bytes that are not UTF-8 either, so that only its own record is refused.
codecs.register_error(_KEEP_INVALID, lambda error: ("\udfff", error.end))


def as_utf8(window: Window) -> Window:
    head = window.peek(8)
    for encoding, opening in _WIDE_ENCODINGS.items():
        if opening.match(head):
            return Window(_transcode(window.rest(), encoding))
    return window


def encoding_fault(data: bytes) -> str | None:
    if data.isascii():
        return None
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return (
            f"the text is not UTF-8 (0x{data[error.start]:02X} at byte {error.start + 1}): "
            "if it was saved as Windows-1252 or another legacy encoding, save it as UTF-8"
        )
    return None


def may_be_windows_1252(data: bytes) -> bool:
    """For bytes that are not UTF-8. If they hold any of its characters beyond ASCII, they are damaged UTF-8."""
    return not _NOT_WESTERN.search(data) and data.decode(errors="ignore").isascii()


def _transcode(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    for text in codecs.iterdecode(chunks, encoding, _KEEP_INVALID):
        yield text.encode(errors="surrogatepass")
