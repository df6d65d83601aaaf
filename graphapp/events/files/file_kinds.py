"""Say what an input looks like when it holds no event."""

import re

HEAD_BYTES = 4096


def _table(patterns: dict[str, bytes]) -> dict[str, re.Pattern[bytes]]:
    return {kind: re.compile(pattern, re.DOTALL) for kind, pattern in patterns.items()}


# These may well hold events, so they are never passed over as stray files.
_ARCHIVES = _table(
    {
        "a tar archive": rb".{257}ustar[\0 ]",
        "bzip2 data": rb"BZh[1-9]1AY",
        "xz data": rb"\xfd7zXZ\0",
        "lz4 data": rb"\x04\x22\x4d\x18",
        "a 7z archive": rb"7z\xbc\xaf",
        "a RAR archive": rb"Rar!\x1a",
    }
)
_BINARIES = _table(
    {
        "an Avro file": rb"Obj\x01",
        "a PDF document": rb"%PDF-",
        "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*",
        "a SQLite database": rb"SQLite format 3\0",
        "an Office document": rb"\xd0\xcf\x11\xe0",
        "a zip archive": rb"PK\x03\x04",
        "macOS metadata": rb"\0\x05\x16\x07|\0\0\0\x01Bud1",
    }
)
_TEXTS = _table(
    {
        "binary data": rb".*[\0-\x08\x0e-\x19]",
        "an HTML page": rb"(?i)(?=<).*<(?:!doctype html|html|head|body)\b",
        "an XML document": rb"<[?\w]",
        "a Git LFS pointer": rb"version https://git-lfs",
        "a dbt manifest": rb"\{.*schemas\.getdbt\.com/dbt/manifest",
        "a dbt artifact": rb'\{.*"dbt_schema_version"',
        "a JSON Schema": rb'\{.*"\$schema"',
        "an empty list": rb'\[\s*\]\s*\Z|\{[^\[]*"(?:events|rows)"\s*:\s*\[\s*\]',
        "a Python value, not JSON": rb"\[?\s*\{\s*'",
        "JSON of another kind": rb'\{\s*["}]|\[\s*[{\["]|\[[-\d\s.,]+\]\s*\Z|(?:null|true|false|[-\d.]+|"[^"]*")\s*\Z',
        "a log": rb"[^\n]{0,80}\b(?:DEBUG|INFO|WARN|WARNING|ERROR)\b",
    }
)


def unsupported_archive(head: bytes) -> str | None:
    return _first_match(_ARCHIVES, head)


def binary_kind(head: bytes) -> str | None:
    return _first_match(_BINARIES, head)


def text_kind(head: bytes) -> str:
    """What UTF-8 text that begins with `head` looks like."""
    text = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not text:
        return "an empty file"
    return _first_match(_TEXTS, text) or ("a CSV table" if _is_table(text) else "plain text")


def _first_match(table: dict[str, re.Pattern[bytes]], head: bytes) -> str | None:
    return next((kind for kind, pattern in table.items() if pattern.match(head)), None)


def _is_table(text: bytes) -> bool:
    rows = re.sub(rb'"[^"]*"', b"", text).splitlines()[:3]
    counts = ({row.count(separator) for row in rows} for separator in (b",", b";", b"\t", b"|"))
    return len(rows) > 1 and any(len(count) == 1 and 0 not in count for count in counts)
