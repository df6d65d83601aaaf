"""Lineage Viewer. `from lineage_viewer import Client` asks a server from Python, and loads no Django."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lineage_viewer.client import Client

__all__ = ["Client"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    """The client is loaded on demand, so that `lineage-viewer --help` stays quick."""
    if name != "Client":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from lineage_viewer.client import Client

    return Client
