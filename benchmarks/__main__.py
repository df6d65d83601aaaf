"""Measure Lineage Viewer, and print the figures as Markdown. docs/performance.md has the method."""

import argparse
import os
import signal
import sys
import time
from pathlib import Path

from benchmarks import (
    growth,
    history,
    ingest,
    kafka,
    lineage,
    machine,
    marquez,
    posts,
    pruning,
    readers,
    recorded,
    shapes,
)
from benchmarks.bench import DATABASES, Bench
from benchmarks.table import note, print_table

PARTS = {
    "ingest": ("Ingest", ingest.measure),
    "recorded": ("Ingest of recorded events", recorded.measure),
    "kafka": ("Ingest from Kafka", kafka.measure),
    "marquez": ("Against Marquez, on PostgreSQL", marquez.measure),
    "lineage": ("Lineage of 5 hops, on {}", lineage.measure),
    "posts": ("Single posts, on {}", posts.measure_alone),
    "busy": ("During an import, on {}", posts.measure_during_import),
    "history": ("A long history, on {}", history.measure),
    "growth": ("Reads as history grows, on {}", growth.measure),
    "readers": ("Reads by a limited reader, on {}", readers.measure),
    "pruning": ("Pruning, on {}", pruning.measure),
    "shapes": ("Hard shapes, on {}", shapes.measure),
}


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add(
        "parts",
        nargs="*",
        metavar="PART",
        help=f"any of {', '.join(PARTS)} (default: all); or `prepare`, to write files",
    )
    add("--home", type=Path, default=Path(".bench"), help="holds the peer, and the files and stores that are kept")
    add("--no-peer", dest="peer", action="store_false", help="measure our side alone")
    add("--database", choices=DATABASES, default="sqlite", help="our store; `ingest` measures both")
    add(
        "--only",
        default="",
        metavar="TEXT",
        help="in `growth`, `readers` and `shapes`, the rows whose title has this text",
    )
    add("--random-run-ids", action="store_true", help="UUIDv4 in place of UUIDv7, which the peer needs")
    add("--prune-from", type=int, nargs="+", default=[30, 300], metavar="DAYS", help="the histories that are pruned")
    for flag, default, meaning in (
        ("--repeats", 3, "how often an import or a load is measured"),
        ("--read-repeats", 5, "how often a question or a start is measured"),
        ("--days", 12, "the history that both sides take in, at 1,800 events a day"),
        ("--batch", 1000, "events in a request to the batch route"),
        ("--posts", 3600, "single events to post"),
        ("--small", 100_000, "events in the small store, and in the import of `busy`"),
        ("--large", 1_000_000, "events in the large store"),
        ("--scale", 1.0, "multiplies the size of each shape"),
    ):
        add(flag, type=type(default), default=default, help=f"{meaning} (default: %(default)s)")
    options = parser.parse_intermixed_args()
    if unknown := set(options.parts) - {*PARTS, "prepare"}:
        parser.error(f"there is no part named {', '.join(sorted(unknown))}")
    if min(value for value in vars(options).values() if type(value) in (int, float)) <= 0:
        parser.error("sizes and repeats must be above 0")
    options.peer = options.peer and not options.random_run_ids
    return options


def main() -> None:
    options = _parse_arguments()
    parts = options.parts or list(PARTS)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command would start by compiling its source
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the servers are stopped
    with Bench(options) as bench:
        if "prepare" in parts:
            for days in (bench.days, bench.small_days, bench.large_days):
                bench.file(days)
        if options.peer and {"ingest", "lineage"} & set(parts):
            lineage.check_agreement(bench)
            print("Both sides give the same datasets for each question.")
        for name in filter(PARTS.__contains__, parts):
            title, measure = PARTS[name]
            started = time.monotonic()
            print_table(title.format(DATABASES[options.database]), measure(bench))
            note(f"{name} took {time.monotonic() - started:.0f} s")
        print(f"\n{machine.describe(bench)}")


if __name__ == "__main__":
    main()
