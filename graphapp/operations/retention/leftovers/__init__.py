"""After a prune, drop what only the removed events gave, without a rebuild."""
