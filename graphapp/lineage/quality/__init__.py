"""What needs attention: failures, tests, lateness and staleness."""
