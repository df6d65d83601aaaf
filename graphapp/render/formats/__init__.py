"""A picture as a file. Names are other people's text, and each format keeps them from being read as anything else."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from graphapp.render.formats.dot import to_dot
from graphapp.render.formats.mermaid import to_mermaid
from graphapp.render.formats.svg import Look, to_svg
from graphapp.render.formats.tables import to_csv, to_graphml
from graphapp.render.picture import Picture

__all__ = ["FORMATS", "Look"]


class Format(NamedTuple):
    media_type: str
    extension: str
    write: Callable[[Picture, Look], str]


FORMATS = {
    "json": Format("application/json", "json", lambda picture, _: msgspec.json.encode(picture).decode()),
    "svg": Format("image/svg+xml", "svg", to_svg),
    "dot": Format("text/vnd.graphviz", "dot", lambda picture, _: to_dot(picture)),
    "mermaid": Format("text/plain", "mmd", lambda picture, _: to_mermaid(picture)),
    "graphml": Format("application/graphml+xml", "graphml", lambda picture, _: to_graphml(picture)),
    "csv": Format("text/csv", "csv", lambda picture, _: to_csv(picture)),
}
