"""What can be told from a statement's text."""
