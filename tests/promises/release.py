"""Writes what this release promises to tests/promises/releases/VERSION. `make promises` runs it."""

import gzip
import json
import os
import tempfile
from pathlib import Path

import django

from lineage_viewer import __version__

RELEASES = Path(__file__).parent / "releases"


def write(folder):
    from tests.promises import interface, sample_store
    from tests.support.server import Server

    with tempfile.TemporaryDirectory() as scratch:
        server = Server("serve", "--port", "0", data_dir=scratch, env=sample_store.SETTINGS)
        try:
            tokens = sample_store.fill(server)
            replies = sample_store.ask_everything(server, tokens)
            schema = sample_store.ask(server, tokens["admin"], "/api/v1/schema")["body"]
            sample_store.succeed(server.cli("backup", Path(scratch, "copy.sqlite3")))
        finally:
            server.stop()
        store = Path(scratch, "copy.sqlite3").read_bytes()

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "store.sqlite3.gz").write_bytes(gzip.compress(store, mtime=0))
    # One line for each thing keeps the files short, and a change easy to find.
    _write_lines(folder / "replies.jsonl", replies)
    _write_lines(folder / "interface.jsonl", sorted(interface.current().items()))
    _write_lines(folder / "tokens.json", [tokens])
    (folder / "openapi.json").write_text(json.dumps(schema, separators=(",", ":")) + "\n")


def _write_lines(path, values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values))


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    write(RELEASES / __version__)
    print(f"Wrote {RELEASES / __version__}")
