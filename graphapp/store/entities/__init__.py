"""The SQL behind the entity graph. The database pairs and sums spans and runs, and only the groups come back."""
