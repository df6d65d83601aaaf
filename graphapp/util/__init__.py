"""Helpers that know nothing of Django or of the store."""
