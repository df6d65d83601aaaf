"""Imports that go on later: a watched folder, and another lineage server."""
