"""Real servers, databases and browsers for the tests, all on loopback."""
