"""skade's flat form: rows of a `lineage_events` table, one for each input and output of a commit."""
