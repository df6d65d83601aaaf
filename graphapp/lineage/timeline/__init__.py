"""The history of one dataset or job, as the slider shows it."""
