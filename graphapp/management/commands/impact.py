import argparse
from collections import Counter
from collections.abc import Iterator
from typing import Any

from graphapp.lineage.impact.assess import DEFAULT_MAX_AFFECTED
from graphapp.management.questions import answering, as_json, as_text, checked
from graphapp.management.store import StoreCommand
from graphapp.management.summaries import COMMANDS
from graphapp.queries.impact import ImpactQuery
from graphapp.queries.shapes.impact import AffectedNode, ImpactReply, impact_csv
from graphapp.util.text import plural

_FATES = {"current": "current", "held": "still held", "unknown": "may still be held", "replaced": "replaced"}


class Command(StoreCommand):
    help = f"{COMMANDS['impact']}."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "nodeId", metavar="NODE", help="a version, a run or a column; or a plain id, for what depends on it now"
        )
        parser.add_argument("--field", metavar="COLUMN", help="follow this column of NODE alone")
        parser.add_argument("--depth", metavar="N", help="how many runs to cross (default: all)")
        parser.add_argument("--max-nodes", dest="maxNodes", metavar="N", help=f"default: {DEFAULT_MAX_AFFECTED}")
        parser.add_argument("--namespace", help="says where to split a NODE that can be read in two ways")
        parser.add_argument("--format", dest="output", choices=["text", "json", "csv"], default="text")

    def handle(self, *args: Any, output: str, **options: Any) -> None:
        query = checked(ImpactQuery, options)
        with answering() as history:
            reply = query.reply(history)
        if output == "text":
            self.stdout.write(as_text(_report(reply)))
        else:
            self.stdout.write(as_json(reply) if output == "json" else impact_csv(reply))


def _report(reply: ImpactReply) -> Iterator[str]:
    yield reply.node_id + (f" ({_FATES[reply.fate]})" if reply.fate else "")
    yield from ("", f"Affected: {len(reply.affected):,}")
    yield from (f"  {found.node_id}  ({'; '.join(_notes(found))})" for found in reply.affected)
    if reply.readers:
        yield from ("", "Read it and made no version:")
        yield from (f"  {one.job_id}" + (f"  (run {one.run_id})" if one.run_id else "") for one in reply.readers)
    yield from _services_and_owners(reply)
    yield from ("", "Rerun, in this order:" if reply.rerun else "Nothing to rerun.")
    for place, job in enumerate(reply.rerun_details, 1):
        dates = f"  for {', '.join(job.logical_dates)}" if job.logical_dates else ""
        yield f"  {place}. {job.job_id}{dates}" + (f"  (on cycle {job.cycle})" if job.cycle else "")
    if reply.truncated:
        yield from ("", "More lies downstream than --depth or --max-nodes allowed to list.")


def _services_and_owners(reply: ImpactReply) -> Iterator[str]:
    if reply.services:
        yield from ("", "Services that read it:")
    for read in reply.services:
        during = f"{read.first_read[:19]}Z to {read.last_read[:19]}Z"
        yield f"  {read.service_id}  {read.node_id}  ({plural(read.reads, 'read')}, {during})"
    if reply.owners:
        yield from ("", "Owners to tell:")
    for owner in reply.owners:
        kinds = Counter(node_id.partition(":")[0] for node_id in owner.node_ids)
        owned = [*(plural(count, kind) for kind, count in kinds.items()), *owner.service_ids]
        yield f"  {owner.name}  ({', '.join(owned)})"


def _notes(found: AffectedNode) -> Iterator[str]:
    yield _FATES[found.fate]
    yield found.provenance if found.job_id else "holds an earlier load"
    for title, values in (("columns", found.fields), ("partitions", found.partitions), ("owned by", found.owners)):
        if values:
            yield f"{title} {', '.join(values)}"
