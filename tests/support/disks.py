"""Filling a small disk."""

import shutil
from contextlib import contextmanager, suppress

MEGABYTE = 1024 * 1024


@contextmanager
def filled(disk, leaving_megabytes=0):
    with suppress(OSError), open(disk / "ballast", "wb", buffering=0) as ballast:
        while free := shutil.disk_usage(disk).free - leaving_megabytes * MEGABYTE:
            assert free > 0, "The disk is fuller than that already"
            ballast.write(bytes(min(free, MEGABYTE)))
    yield
    (disk / "ballast").unlink()
