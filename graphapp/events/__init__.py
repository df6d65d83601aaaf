"""Bytes to typed events. Nothing here imports Django."""
