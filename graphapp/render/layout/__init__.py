"""Layered, left-to-right layout of boxes that are known by their index. It is deterministic and never recurses."""

from graphapp.render.layout.grid import Box
from graphapp.render.layout.result import Layout, Rectangle, lay_out

__all__ = ["Box", "Layout", "Rectangle", "lay_out"]
