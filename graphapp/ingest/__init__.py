"""The write path: append events to the log and fold them into facts."""
