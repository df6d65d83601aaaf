"""What `lineage-viewer ingest` costs on SQLite, against `json.loads` of the same file, in CPU time.

python -m benchmarks.ingest [--days 12]
"""

import argparse
import json
import resource
import tempfile
import time
from pathlib import Path

from benchmarks.workload import EVENTS_PER_DAY, generate_events
from tests.support.server import run_cli


def cpu_seconds(*arguments: object, store: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run_cli(*arguments, data_dir=store).check_returncode()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure an import.")
    parser.add_argument("--days", type=int, default=12)
    days = parser.parse_args().days
    count = days * EVENTS_PER_DAY
    with tempfile.TemporaryDirectory() as folder:
        events, store = Path(folder, "events.jsonl"), Path(folder, "store")
        with events.open("w") as file:
            file.writelines(json.dumps(event, separators=(",", ":")) + "\n" for event in generate_events(days))
        started = time.process_time()
        with events.open("rb") as lines:
            for line in lines:
                json.loads(line)
        parsing = time.process_time() - started
        cpu_seconds("rebuild", store=store)  # creates the store
        starting = cpu_seconds("rebuild", store=store)
        importing = cpu_seconds("ingest", events, store=store) - starting
        disk = sum(file.stat().st_size for file in store.glob("lineage.sqlite3*"))
    print(f"{count:,} events: {count / importing:,.0f} a second, {importing / parsing:.1f} times json.loads")
    print(f"{disk / count:,.0f} bytes an event on disk")


if __name__ == "__main__":
    main()
