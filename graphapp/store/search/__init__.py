"""The texts that datasets and jobs are found by."""
