"""Queries along the history of one dataset or job."""
