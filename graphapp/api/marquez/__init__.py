"""The routes that Marquez has beyond reading namespaces, datasets, jobs and runs."""
