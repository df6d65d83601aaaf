"""What the current reader may see: rows, events, names and secrets."""
