"""Long work on the store as a whole."""
