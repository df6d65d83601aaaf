"""Queries about jobs and their runs."""
