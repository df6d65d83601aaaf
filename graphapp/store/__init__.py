"""The event log, a consistent view of the facts, the write lock, and the hand-written SQL."""
