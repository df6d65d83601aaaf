"""Take events in: parse a post or a file into batches, check the rights, and commit, spool or hold the events."""
