"""Each producer's habits, turned into the neutral facts of graphapp.events.facts. `habits` lists the modules."""
