"""Changes that people make by hand."""
