"""Ask a Lineage Viewer server from Python. Nothing here imports Django. docs/python.md is its manual."""

from lineage_viewer.client.client import Client
from lineage_viewer.client.errors import Ambiguous, BadRequest, ClientError, NotAllowed, NotFound, Unavailable

__all__ = ["Ambiguous", "BadRequest", "Client", "ClientError", "NotAllowed", "NotFound", "Unavailable"]
