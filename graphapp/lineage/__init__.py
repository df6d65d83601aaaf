"""The read path: facts to networkx graphs."""
