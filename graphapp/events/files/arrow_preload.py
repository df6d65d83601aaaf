"""Imported once by the process from which each reader of Parquet and Arrow is forked, so that readers start quickly."""

from contextlib import suppress

from graphapp.events.files.arrow_reader import load_for_limited_memory
from graphapp.events.flat.arrow import ArrowMissing

with suppress(ArrowMissing):
    load_for_limited_memory()
