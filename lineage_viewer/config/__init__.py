"""Reads and checks the environment for the settings."""
