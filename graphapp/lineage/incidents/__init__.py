"""Incidents: signals joined to their cause, with where the bad data went and how to be rid of it."""
