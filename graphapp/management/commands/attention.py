import argparse
from collections.abc import Iterator
from typing import Any

from msgspec import to_builtins

from graphapp.management.questions import ClientCommand, as_json, as_text, checked
from graphapp.management.summaries import COMMANDS
from graphapp.queries.attention import (
    AttentionQuery,
    AttentionReply,
    StaleDataset,
    StaleDatasets,
    StaleQuery,
)
from graphapp.util.durations import duration_text
from graphapp.util.error_messages import main_line


class Command(ClientCommand):
    help = f"{COMMANDS['attention']}."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--at", metavar="TIME", help="answer as of this time")
        parser.add_argument(
            "--format", dest="output", choices=["text", "json"], default="text", help="json joins /attention and /stale"
        )

    def handle(self, *args: Any, output: str, **options: Any) -> None:
        query = checked(AttentionQuery, options)
        found = self.ask("/attention", query, AttentionReply, query.reply)
        every_dataset = checked(StaleQuery, options)
        stale = self.ask("/stale", every_dataset, StaleDatasets, every_dataset.reply).stale
        if output == "json":
            self.stdout.write(as_json({**to_builtins(found), "stale": stale}))
        else:
            self.stdout.write(as_text(_report(found, stale)) or "Nothing needs attention.")


def _report(found: AttentionReply, stale: list[StaleDataset]) -> Iterator[str]:
    for failure in found.failures:
        yield f"failed   {failure.job_id}  {failure.node_id}  {main_line(failure.error or '')[:200]}".rstrip()
    for quiet in found.silent:
        since = ", and its parent has ended" if quiet.parent_ended else ""
        yield f"silent   {quiet.job_id}  {quiet.node_id}  no event for {duration_text(quiet.silent_seconds)}{since}"
    for failed in found.failed_tests:
        names = ", ".join(test["name"] or test["assertion"] or "a test" for test in failed.tests)
        yield f"tests    {failed.node_id}  {names}"
    for late in found.overdue:
        silence, usual = map(duration_text, (late.silent_seconds, late.usual_interval_seconds))
        yield f"overdue  {late.node_id}  silent for {silence}; usually every {usual}"
    for change in found.schema_changes:
        marked = (("+", change.added), ("-", change.removed), ("~", change.retyped))
        yield f"schema   {change.node_id}  {' '.join(mark + name for mark, names in marked for name in names)}"
    for anomaly in found.anomalies:
        yield f"anomaly  {anomaly.node_id}  {anomaly.summary}"
    for dataset in stale:
        yield f"stale    {dataset.node_id}  because of {dataset.input_id}"
