"""The viewer's panel, and the pages of one dataset, job or run. They share their subjects, tabs and templates."""
