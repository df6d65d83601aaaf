"""What signals and incidents are worked out from, and the saved copy of that work."""
