"""The facets that we interpret. Every other facet is kept as sent, and shown."""
