"""Logging in, and the admin pages for tokens, users and the audit log."""
