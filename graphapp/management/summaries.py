"""What each command does, in a line. It imports nothing, so that `--help` is quick."""

COMMANDS = {
    "serve": "Serve the viewer and the API, after importing any files given",
    "demo": "Serve a generated month of lineage, in a store of its own",
    "ingest": "Import OpenLineage events from files or from Marquez, or send files to a server",
    "consume": "Read OpenLineage events from Kafka topics",
    "graph": "Print the lineage of a dataset, job or run",
    "columns": "Print where columns come from and go",
    "diff": "List what changed upstream between two versions or runs",
    "impact": "List what a version, run or column reached, and the jobs to rerun",
    "incidents": "List incidents, or tell one with its cause and its plan",
    "check": "List what a change of SQL would break or change downstream",
    "attention": "List unrecovered failures, failed tests, and overdue, changed or stale datasets",
    "export": "Write the event log as JSON Lines",
    "backup": "Copy the whole store to one file, while the server runs",
    "transfer": "Copy a whole store to another database, or restore a backup",
    "rebuild": "Derive all facts again from the event log",
    "prune": "Remove old events and spans, while the server runs",
    "erase": "Erase a namespace or a run for good",
    "token": "Create, list, change and revoke the tokens that programs send",
    "user": "Create users, and manage their roles and passwords",
    "worker": "Run a Celery worker, which imports uploads and does other long tasks",
}
