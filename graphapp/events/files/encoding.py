"""Bring text to UTF-8. Unicode shows what it is, and any other encoding has to be named."""

import codecs
import re
from collections.abc import Iterable, Iterator

from graphapp.events.files.window import Damaged, Window
from graphapp.util.text import quoted

NAME_THE_ENCODING = (
    "import it again and name its encoding, such as windows-1252 or windows-1250 "
    "(--encoding, the upload page's Text encoding, or ?encoding= in the API), or save it as UTF-8"
)
# With no byte-order mark, the NULs around the first characters tell. UTF-32 comes first: its marks extend UTF-16's.
_WIDE_ENCODINGS = {
    "utf-32-le": re.compile(rb"\xff\xfe\0\0|[^\0]\0\0\0[^\0]\0\0\0"),
    "utf-32-be": re.compile(rb"\0\0\xfe\xff|\0\0\0[^\0]\0\0\0[^\0]"),
    "utf-16-le": re.compile(rb"\xff\xfe|[^\0]\0[^\0]\0"),
    "utf-16-be": re.compile(rb"\xfe\xff|\0[^\0]\0[^\0]"),
}
_KEEP_INVALID = "lineage-viewer-keep-invalid"
# An undecodable unit becomes bytes that are not UTF-8 either, so that only its own record is refused.
_INVALID = "\udfff"
codecs.register_error(_KEEP_INVALID, lambda error: (_INVALID, error.end))


def checked_encoding(name: str) -> str:
    """Python's name for an encoding that a user has named. Raises ValueError."""
    try:
        b"\n".decode(name, _KEEP_INVALID)
    except (LookupError, ValueError):
        examples = "windows-1252, windows-1250, iso-8859-2 or shift_jis"
        raise ValueError(f"{quoted(name)} is not a known text encoding, such as {examples}") from None
    return codecs.lookup(name).name


def as_utf8(window: Window, encoding: str = "") -> Window:
    """`encoding` holds for text that has no mark of Unicode at its start."""
    head = window.peek(8)
    for wide, opening in _WIDE_ENCODINGS.items():
        if opening.match(head):
            return Window(transcode(window.rest(), wide))
    return Window(transcode(window.rest(), encoding)) if encoding and not head.startswith(codecs.BOM_UTF8) else window


def transcode(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(chunks, encoding, _KEEP_INVALID):
            yield text.encode(errors="surrogatepass")
    except UnicodeError as error:
        raise Damaged(f"the text is not {encoding}: {error}") from None


def encoding_fault(data: bytes, advice: str = NAME_THE_ENCODING) -> str | None:
    """Why a record's bytes are not UTF-8, if they are not."""
    if data.isascii():
        return None
    try:
        data.decode()
    except UnicodeDecodeError as error:
        if data.startswith(_INVALID.encode(errors="surrogatepass"), error.start):
            return "the text has bytes that are no character in its encoding: it is damaged, or in another encoding"
        return f"the text is not UTF-8 (0x{data[error.start]:02X} at byte {error.start + 1}): {advice}"
    return None
