"""Lists, search, and the details of one dataset, job or run."""
