"""Write out the events, or the flat rows."""
