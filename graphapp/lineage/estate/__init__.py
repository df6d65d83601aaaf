"""Every dataset at once: how they are wired at a time, how they are grouped, and how each stands."""
