"""Find the events in files, folders and request bodies, whatever their form, without interpreting them."""

from graphapp.events.files.body import Body, read_body
from graphapp.events.files.paths import list_files, read_path
from graphapp.events.files.streams import read_stream
from graphapp.events.files.time_limit import TooLarge

__all__ = ["Body", "TooLarge", "list_files", "read_body", "read_path", "read_stream"]
