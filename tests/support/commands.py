"""Run a command of `lineage-viewer` in this process, on the test's own database."""

import io
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest import mock

from django.core.management import CommandError, call_command


def run_command(*args, input=""):
    """Return the exit status and the output, as tests.support.server.run_cli does for a new process."""
    stdin, stderr, status = io.TextIOWrapper(io.BytesIO(input.encode())), io.StringIO(), 0
    # A real file, since a command may write bytes to it, or ask which file it is.
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as stdout:
        with mock.patch.object(sys, "stdin", stdin), redirect_stdout(stdout), redirect_stderr(stderr):
            try:
                call_command(*map(str, args))
            except CommandError as error:
                print(error, file=stderr)
                status = error.returncode
            except SystemExit as ended:
                status = ended.code or 0
        stdout.seek(0)
        return CompletedProcess(args, status, stdout.read(), stderr.getvalue())


def output_of(*args, **options):
    """What a command that must succeed prints."""
    result = run_command(*args, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout
