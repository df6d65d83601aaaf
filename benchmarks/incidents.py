"""How many planted faults are found as one incident with the true cause first, and how many incidents are false.

python -m benchmarks.incidents --seeds 101 102 103
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.incident_estate import KINDS, Estate, Fault, ancestors

FIRST_DAY = datetime(2026, 1, 5, tzinfo=UTC)
_Z_SCORE, _Z_DAYS = 3, 14
_RETRY = timedelta(minutes=30)


@dataclass
class Score:
    found: list[Fault] = field(default_factory=list)
    missed: list[Fault] = field(default_factory=list)
    false: list[str] = field(default_factory=list)


@dataclass
class Alarm:
    kind: str
    table: str
    day: int
    words: str


def score(estate: Estate, alarms: list[Alarm], *, kinds_count: bool = True) -> Score:
    """A fault is found if one alarm names its table and kind on its first day, and no other stems from it.

    An alarm stems from a fault if it is about that table or one below it, during the fault or the day after.
    One that stems from none is false.
    """
    tables, result = {table.name: table for table in estate.tables}, Score()

    def names(alarm: Alarm, fault: Fault) -> bool:
        is_right_kind = alarm.kind in KINDS[fault.kind] or not kinds_count
        return alarm.table == fault.table.name and alarm.day == fault.day and is_right_kind

    right = {id(fault): next((one for one in alarms if names(one, fault)), None) for fault in estate.faults}
    claimed, split = set(map(id, right.values())), set()
    for alarm in (alarm for alarm in alarms if id(alarm) not in claimed):
        above = ancestors(tables[alarm.table])
        sources = [one for one in estate.faults if one.table in above and one.day <= alarm.day <= one.day + one.days]
        split.update(map(id, sources))
        result.false += [] if sources else [alarm.words]
    for fault in estate.faults:
        (result.found if right[id(fault)] and id(fault) not in split else result.missed).append(fault)
    return result


def our_alarms(incidents: list[dict[str, Any]]) -> list[Alarm]:
    """Every incident, but for a failure that its retry mended, of which nobody is told."""
    alarms = []
    for incident in incidents:
        cause, opened = incident["cause"], datetime.fromisoformat(incident["openedAt"])
        ended = incident["resolvedAt"] and datetime.fromisoformat(incident["resolvedAt"])
        if not (cause["kind"] == "run_failed" and ended and ended - opened < _RETRY):
            day = (opened - FIRST_DAY).days
            alarms.append(Alarm(cause["kind"], cause["name"].removesuffix(".test"), day, f"{day}: {cause['summary']}"))
    return alarms


def z_score_alarms(estate: Estate) -> list[Alarm]:
    """Elementary's default test of volume: three standard deviations of the 14 days before. A day with no load is 0."""
    alarms = []
    for table, by_day in estate.row_counts.items():
        counts, was_abnormal = [by_day.get(day, 0) for day in range(estate.days)], False
        for day in range(_Z_DAYS, estate.days):
            before = counts[day - _Z_DAYS : day]
            mean = statistics.fmean(before)
            is_abnormal = (
                abs(counts[day] - mean) > _Z_SCORE * statistics.fmean((one - mean) ** 2 for one in before) ** 0.5
            )
            alarms += [Alarm("row_count", table.name, day, "")] if is_abnormal and not was_abnormal else []
            was_abnormal = is_abnormal
    return alarms


def incidents_of(estate: Estate) -> list[dict[str, Any]]:
    """Import its events into a new store, and ask the command."""
    with tempfile.TemporaryDirectory() as folder:
        events = Path(folder) / "events.jsonl"
        with events.open("w") as file:
            file.writelines(json.dumps(event) + "\n" for event in estate.events())
        env = {name: value for name, value in os.environ.items() if not name.startswith("LINEAGE_")}

        def command(*words: str) -> bytes:
            program = [sys.executable, "-m", "lineage_viewer", *words]
            return subprocess.run(
                program, env=env | {"LINEAGE_DATA_DIR": folder}, check=True, stdout=subprocess.PIPE
            ).stdout

        command("ingest", str(events))
        end = (FIRST_DAY + timedelta(days=estate.days)).isoformat()
        return json.loads(command("incidents", "--at", end, "--state", "all", "--limit", "100000", "--format", "json"))[
            "incidents"
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[101])
    for name, default in (("datasets", 1000), ("days", 90), ("faults", 200)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--details", action="store_true", help="list each missed fault and false incident")
    options = parser.parse_args()
    print("| Seed | Method | Found as one, cause first | Cause flagged at all | False | Dataset-days to a false one |")
    print("|---|---|---|---|---|---|")
    for seed in options.seeds:
        estate = Estate(seed, options.datasets, options.days, options.faults, FIRST_DAY)
        ours = our_alarms(incidents_of(estate))
        for method, alarms in (("Incidents", ours), ("z-score", z_score_alarms(estate))):
            result, flagged = (
                score(estate, alarms, kinds_count=alarms is ours),
                {(one.table, one.day) for one in alarms},
            )
            seen = sum((fault.table.name, fault.day) in flagged for fault in estate.faults)
            spacing = f"{options.datasets * options.days // len(result.false):,}" if result.false else "none"
            shares = (f"{count / options.faults:.1%}" for count in (len(result.found), seen))
            print(f"| {seed} | {method} | {' | '.join(shares)} | {len(result.false):,} | {spacing} |", flush=True)
            if options.details and alarms is ours:
                print("Missed:", dict(Counter(fault.kind for fault in result.missed)), file=sys.stderr)
                for fault in result.missed:
                    near = (one for one in ours if abs(one.day - fault.day) <= fault.days)
                    below = [one.words for one in near if _are_related(estate, one, fault)]
                    print(f"  {fault.kind} in {fault.table.name} on day {fault.day}: {below}", file=sys.stderr)
                print("False:", *result.false, sep="\n  ", file=sys.stderr)


def _are_related(estate: Estate, alarm: Alarm, fault: Fault) -> bool:
    table = next(table for table in estate.tables if table.name == alarm.table)
    return fault.table in ancestors(table) or table in ancestors(fault.table)


if __name__ == "__main__":
    main()
