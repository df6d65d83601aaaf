"""Moving lineage in and out."""
