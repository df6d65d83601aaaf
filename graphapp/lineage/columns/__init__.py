"""Column lineage: which columns fed which, by version or as of a time."""
