"""What differs between SQLite and PostgreSQL, and plain SQL's helpers."""
