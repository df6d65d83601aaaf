"""The map: the whole estate as groups that open."""
