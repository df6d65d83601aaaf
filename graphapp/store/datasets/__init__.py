"""Queries about datasets: their versions, who read which, and what was reported of them."""
