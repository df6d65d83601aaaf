"""The statements that a prune and an erasure run. graphapp.operations.retention decides with them."""
