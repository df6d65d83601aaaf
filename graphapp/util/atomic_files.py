"""Writes a file so that its name never stands for a part of it."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def drafting(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """An empty file beside `path`. It takes that name, durably, if the block ends well, and is deleted if not."""
    path = path.resolve()  # a link keeps pointing at the result
    draft = path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.partial")
    draft.touch(mode, exist_ok=False)
    try:
        if path.exists():
            draft.chmod(path.stat().st_mode & mode)  # replacing a private file must not publish it
        yield draft
        flush_to_disk(draft)
        draft.replace(path)
        flush_to_disk(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
