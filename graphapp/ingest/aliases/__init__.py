"""Group dataset names by symlinks and alias rules, and regroup them when either changes."""
