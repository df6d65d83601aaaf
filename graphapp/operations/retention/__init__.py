"""Keep a store small over the years: pruning, pins and erasure."""
