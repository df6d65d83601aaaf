"""Finding, starting and waiting for outside programs."""

import os
import shutil
import socket
import subprocess
import time

import pytest

PATIENCE_SECONDS = 60


def missing(reason):
    """Skip on a developer's machine. CI installs everything, so there a gap is a failure."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def find_program(*names, also_in=()):
    path = os.pathsep.join([os.environ.get("PATH", ""), *map(str, also_in)])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    return found or missing(f"{names[0]} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, what):
    """Return the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting until {what}"
        time.sleep(0.05)
    return value


def certify_localhost(folder):
    """Return the files of a new key and of its self-signed certificate."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([find_program("openssl"), *request, *names], check=True, capture_output=True)
    return key, certificate
