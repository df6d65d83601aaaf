"""Celery's application, its default broker, and the workers' heartbeats."""
