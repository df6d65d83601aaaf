"""Services, jobs, datasets and owners, derived when read from spans, runs and declared edges."""
