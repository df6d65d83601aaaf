"""Tell people when an incident opens, and when it resolves."""
