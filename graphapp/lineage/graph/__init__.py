"""Walk from a focus to a graph, by version, as of a time, or over a range."""
