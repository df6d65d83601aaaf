"""Copy a whole store, to a file or to another database."""
