"""Tell a stream's form from its content, and open the containers around its text."""

import io
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

from graphapp.events.files import file_kinds
from graphapp.events.files.arrow_rows import columnar_kind, read_arrow_rows
from graphapp.events.files.bomb_detection import Bomb, Expansion
from graphapp.events.files.compression import Compression, compression_of
from graphapp.events.files.csv_rows import find_header, read_csv_rows
from graphapp.events.files.empty_inputs import WHOLE_FILE, NoEvents, Outcome, judge_collection, judge_text, settle
from graphapp.events.files.encoding import as_utf8
from graphapp.events.files.scanner import Scanner
from graphapp.events.files.traces import holds_traces, read_traces
from graphapp.events.files.window import Damaged, Window, chunks_of
from graphapp.events.limits import SPOOL_BYTES, Limits
from graphapp.events.records import Item, Record, TraceRequest, Unreadable

_MOST_CONTAINERS = 4
_ZIP = re.compile(rb"PK(?:\x03\x04|\x05\x06)")
_ZIP_ENCRYPTED_FLAG = 1
_ZIP_STEP_BYTES = 4096  # zipfile drops the output of a read that fails.
# zipfile passes on whatever its parsing and its decompressors raise.
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    OverflowError,
)


class _Within(NamedTuple):
    """The archives around some bytes, and the encoding that was named for the text in them."""

    depth: int
    growth: Expansion
    encoding: str

    def deeper(self) -> "_Within":
        return self._replace(depth=self.depth + 1)


def read_stream(
    stream: IO[bytes], name: str, limits: Limits, *, encoding: str = "", stray_ok: bool = False
) -> Iterator[Item]:
    """The items of one file of any form. The same bytes always give the same items.

    A file with no event gives one `Unreadable` that says what it looks like, or with `stray_ok` one `Skipped`.
    """
    return settle(read_outcomes(stream, name, limits, encoding), stray_ok)


def read_outcomes(stream: IO[bytes], name: str, limits: Limits, encoding: str) -> Iterator[Outcome]:
    is_rewindable = hasattr(stream, "seekable") and stream.seekable() and stream.tell() == 0
    growth = Expansion(limits)
    window = Window(growth.packed(chunks_of(stream)))
    try:
        for outcome in _read(window, name, limits, _Within(0, growth, encoding), stream if is_rewindable else None):
            if isinstance(outcome, Record | TraceRequest):
                growth.found_record()
            yield outcome
    except Bomb as bomb:
        yield Unreadable(name, WHOLE_FILE, str(bomb), too_large=True)


def _read(
    window: Window, name: str, limits: Limits, within: _Within, file: IO[bytes] | None = None
) -> Iterator[Outcome]:
    """Choose the reader. A new form is one more branch here, on `head`, that yields items."""
    head = window.peek(file_kinds.HEAD_BYTES)
    compression = compression_of(window)
    if (compression or _ZIP.match(head)) and within.depth == _MOST_CONTAINERS:
        yield Unreadable(name, WHOLE_FILE, f"archives are nested deeper than the limit of {_MOST_CONTAINERS}")
    elif compression:
        yield from _read_compressed(window, compression, name, limits, within.deeper())
    elif _ZIP.match(head):
        yield from (
            _read_zip(file, name, limits, within.deeper())
            if file
            else _spool_zip(window, name, limits, within.deeper())
        )
    elif archive := file_kinds.unsupported_archive(head):
        yield Unreadable(name, WHOLE_FILE, f"it looks like {archive}: unpack it first, or use zip, gzip or zstd")
    elif columnar := columnar_kind(head):
        yield from read_arrow_rows(window, columnar, name, limits)
    elif holds_traces(head):
        yield from read_traces(window, name, limits)
    elif binary := file_kinds.binary_kind(head):
        yield NoEvents(name, binary)
    else:
        text = as_utf8(window, within.encoding)
        if header := find_header(text):
            yield from read_csv_rows(text, header, name)
        else:
            yield from judge_text(Scanner(text, name, limits).scan(), name, text.peek(file_kinds.HEAD_BYTES))


def _read_compressed(
    source: Window, compression: Compression, name: str, limits: Limits, within: _Within
) -> Iterator[Outcome]:
    is_damaged = False

    def content() -> Iterator[bytes]:
        nonlocal is_damaged
        try:
            yield from within.growth.unpacked(compression.decompress(source))
        except Damaged:
            is_damaged = True
            raise

    yield from _read(Window(content()), name, limits, within)
    # A writer that crashed and started again leaves whole members after the damaged one.
    while is_damaged and source.seek(compression.magic):
        is_damaged = False
        yield from settle(_read(Window(content()), f"{name} (after the damage)", limits, within), stray_ok=True)


def _spool_zip(window: Window, name: str, limits: Limits, within: _Within) -> Iterator[Outcome]:
    """A zip's directory is at its end, so the archive itself has to be seekable."""
    with tempfile.SpooledTemporaryFile(SPOOL_BYTES) as spool:
        try:
            for chunk in window.rest():
                spool.write(chunk)
        except Damaged as damage:
            yield Unreadable(name, WHOLE_FILE, str(damage))
        else:
            yield from _read_zip(spool, name, limits, within)


def _read_zip(file: IO[bytes], name: str, limits: Limits, within: _Within) -> Iterator[Outcome]:
    try:
        if within.depth == 1:  # the file itself, which is read out of order from here on
            within.growth.packed_bytes = file.seek(0, io.SEEK_END)
        archive = zipfile.ZipFile(file)
    except _ZIP_ERRORS:
        yield Unreadable(name, WHOLE_FILE, "the zip archive is cut off or corrupt: its list of files cannot be read")
        return
    with archive:
        if "[Content_Types].xml" in archive.namelist():
            yield NoEvents(name, "an Excel workbook or another Office document")
            return
        files = sorted((info for info in archive.infolist() if info.filename[-1:] != "/"), key=lambda i: i.filename)
        outcomes = (
            outcome
            for info in files
            for outcome in _read(
                Window(within.growth.unpacked(_member_chunks(archive, info))), f"{name}/{info.filename}", limits, within
            )
        )
        yield from judge_collection(outcomes, name, "a zip archive")


def _member_chunks(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    if info.flag_bits & _ZIP_ENCRYPTED_FLAG:
        raise Damaged("the zip member is encrypted: unpack it with its password first")
    try:
        with archive.open(info) as member:
            while chunk := member.read(_ZIP_STEP_BYTES):
                yield chunk
    except _ZIP_ERRORS as error:
        raise Damaged(f"the zip member is corrupt or unsupported: {str(error) or 'it is cut off'}") from error
