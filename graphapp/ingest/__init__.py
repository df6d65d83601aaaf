"""The write path. `receiving` parses and commits events, and `batch` appends them to the log and calls `fold`."""
