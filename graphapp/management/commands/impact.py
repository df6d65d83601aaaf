import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from graphapp.lineage.impact.assess import DEFAULT_MAX_AFFECTED
from graphapp.management.questions import ClientCommand, as_json, as_text, checked
from graphapp.management.summaries import COMMANDS
from graphapp.queries.impact import ImpactQuery
from graphapp.queries.impact_wording import GAPS
from graphapp.queries.shapes.impact import AffectedNode, ImpactReply, RerunJob, impact_csv
from graphapp.util.text import plural

_WRITERS: dict[str, Callable[[ImpactReply], str]] = {"json": as_json, "csv": impact_csv}
_FATES = {"current": "current", "held": "still held", "unknown": "may still be held", "replaced": "replaced"}


class Command(ClientCommand):
    help = f"{COMMANDS['impact']}."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "nodeId",
            metavar="NODE",
            help="a version, a run or a column; or a plain id or name, for what depends on it now",
        )
        parser.add_argument("--field", metavar="COLUMN", help="follow this column of NODE alone")
        parser.add_argument("--depth", metavar="N", help="how many runs to cross (default: all)")
        parser.add_argument("--max-nodes", dest="maxNodes", metavar="N", help=f"default: {DEFAULT_MAX_AFFECTED}")
        parser.add_argument("--namespace", help="says where to split a NODE that can be read in two ways")
        parser.add_argument("--format", dest="output", choices=["text", *_WRITERS], default="text")

    def handle(self, *args: Any, output: str, **options: Any) -> None:
        if output == "text":
            query = checked(ImpactQuery, options)
            self.stdout.write(as_text(_report(self.ask("/impact", query, ImpactReply, query.reply))))
        else:
            query, written = checked(ImpactQuery, {**options, "format": output}), _WRITERS[output]
            self.stdout.write(self.ask("/impact", query, str, lambda history: written(query.reply(history))))


def _report(reply: ImpactReply) -> Iterator[str]:
    yield reply.node_id + (f" ({_FATES[reply.fate]})" if reply.fate else "")
    certain, possible = ([found for found in reply.affected if found.certain == sure] for sure in (True, False))
    yield from ("", f"Affected: {len(certain):,}", *map(_line, certain))
    if possible:
        yield from ("", f"Possibly affected: {len(possible):,}", *map(_line, possible))
    if reply.truncated and not {"depth", "runs"}.intersection(reply.incomplete):
        yield from ("", "More versions were reached than --max-nodes allowed to list. They are of these datasets:")
        yield from (f"  {one.node_id}  ({_FATES[one.fate]}{_possibly(one.certain)})" for one in reply.datasets)
    if reply.readers:
        yield from ("", "Read it and made no version:")
        yield from (
            f"  {one.job_id}" + (f"  (run {one.run_id}{_possibly(one.certain)})" if one.run_id else "")
            for one in reply.readers
        )
    yield from _audience(reply)
    yield from _reruns("Rerun, in this order:", reply.rerun_details)
    yield from _reruns("Possibly rerun, in this order, after any above:", reply.possibly_rerun_details)
    if not (reply.rerun or reply.possibly_rerun):
        yield from ("", "No job is known to need a rerun." if reply.incomplete else "Nothing to rerun.")
    if reply.unknown_modes:
        yield from (
            "",
            "These writes did not say whether they add or replace. Declare it on the Impact tab or by the API:",
        )
        yield from (f"  {one.dataset_id}" + (f"  by {one.job_id}" if one.job_id else "") for one in reply.unknown_modes)
    if reply.incomplete:
        yield from ("", "These lists may be incomplete:", *(f"  {GAPS[gap]}" for gap in reply.incomplete))


def _possibly(certain: bool) -> str:
    return "" if certain else ", possibly"


def _line(found: AffectedNode) -> str:
    return f"  {found.node_id}  ({'; '.join(_notes(found))})"


def _reruns(title: str, jobs: list[RerunJob]) -> Iterator[str]:
    if jobs:
        yield from ("", title)
    for place, job in enumerate(jobs, 1):
        dates = [*job.logical_dates, *["earlier dates"] * job.more_runs] if job.logical_dates else []
        notes = [f"for {', '.join(dates)}"] if dates else []
        notes += ["(full refresh)"] * job.full_refresh + [f"(on cycle {job.cycle})"] * bool(job.cycle)
        yield "  ".join([f"  {place}. {job.job_id}", *notes])


def _audience(reply: ImpactReply) -> Iterator[str]:
    if reply.exposures:
        yield from ("", "Exposures that read it:")
    for one in reply.exposures:
        owners = [f"owned by {', '.join(one.owners)}"] if one.owners else []
        yield f"  {one.id}  ({'; '.join([_FATES[one.fate] + _possibly(one.certain), *owners])})"
    if reply.services:
        yield from ("", "Services that read it:")
    for read in reply.services:
        during = f"{read.first_read[:19]}Z to {read.last_read[:19]}Z"
        yield f"  {read.service_id}  {read.node_id}  ({plural(read.reads, 'read')}, {during}{_possibly(read.certain)})"
    if reply.owners:
        yield from ("", "Owners to tell:")
    for owner in reply.owners:
        kinds = Counter(node_id.partition(":")[0] for node_id in owner.node_ids)
        owned = [*(plural(count, kind) for kind, count in kinds.items()), *owner.service_ids, *owner.exposure_ids]
        yield f"  {owner.name}  ({', '.join(owned)})"


def _notes(found: AffectedNode) -> Iterator[str]:
    yield _FATES[found.fate]
    yield found.provenance if found.job_id else "holds an earlier load"
    if found.first_time:
        yield f"and those before it, since {found.first_time[:19]}Z"
    for title, values in (("columns", found.fields), ("partitions", found.partitions), ("owned by", found.owners)):
        if values:
            yield f"{title} {', '.join(values)}"
