import argparse
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from django.core.management import CommandError

from graphapp.management.questions import ClientCommand, as_json, as_text, checked
from graphapp.management.summaries import COMMANDS
from graphapp.queries.incidents import STATES, IncidentQuery, IncidentsQuery
from graphapp.queries.post_mortem import post_mortem
from graphapp.queries.shapes.incidents import IncidentDetail, Incidents, IncidentSummary
from graphapp.util.text import plural

_STEP_MARKS = {"done": "done", "due": "due ", "too_early": "due "}


class Command(ClientCommand):
    help = f"{COMMANDS['incidents']}."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("id", metavar="ID", nargs="?", help="tell this incident in full, with its plan")
        parser.add_argument("--at", metavar="TIME", help="answer as of this time")
        parser.add_argument("--state", default="unresolved", choices=STATES, help="default: unresolved")
        parser.add_argument("--node", dest="nodeId", metavar="NODE", help="only those that this dataset or job is in")
        parser.add_argument("--limit", metavar="N", help="default: 100")
        parser.add_argument(
            "--format",
            dest="output",
            choices=["text", "json", "markdown"],
            default="text",
            help="json is that of GET /incidents, and markdown, with an ID, a post-mortem",
        )

    def handle(self, *args: Any, id: str | None, output: str, **options: Any) -> None:
        if id is None:
            if output == "markdown":
                raise CommandError("--format markdown needs an incident's ID.")
            query = checked(IncidentsQuery, options)
            found = self.ask("/incidents", query, Incidents, query.reply)
            self.stdout.write(as_json(found) if output == "json" else as_text(_listing(found, options["state"])))
            return
        one = checked(IncidentQuery, options)
        told = self.ask(f"/incidents/{quote(id, safe='')}", one, IncidentDetail, lambda history: one.reply(history, id))
        lines = post_mortem(told).splitlines() if output == "markdown" else _report(told)
        self.stdout.write(as_json(told) if output == "json" else as_text(lines))


def _listing(found: Incidents, state: str) -> Iterator[str]:
    for incident in found.incidents:
        yield from (*_summary(incident), "")
    which = "" if state == "all" else f"{state} "
    shown = f"{len(found.incidents):,} of " if len(found.incidents) < found.total_count else ""
    yield f"{shown}{plural(found.total_count, f'{which}incident')}." if found.total_count else f"No {which}incident."


def _summary(incident: IncidentSummary) -> Iterator[str]:
    reach = incident.reach
    reached = [f"{plural(reach.datasets, 'dataset')} reached, {reach.still_bad:,} still bad"] * bool(reach.datasets)
    reached += [f"{reach.waiting:,} waiting"] * bool(reach.waiting)
    yield "  ".join([incident.id, incident.state, f"opened {incident.opened_at[:19]}Z", *reached])
    yield f"  {'cause' if incident.cause.certain else 'likely cause'}: {incident.cause.summary}"
    yield from (f"  symptom: {symptom.summary}" for symptom in incident.symptoms)
    if more := incident.symptom_count - len(incident.symptoms):
        yield f"  and {plural(more, 'more symptom')}"
    if incident.resolution:
        yield f"  resolved: {incident.resolution.reason}"


def _report(incident: IncidentDetail) -> Iterator[str]:
    yield from _summary(incident)
    yield from ("", "Evidence:", *(f"  {sentence}" for sentence in incident.cause.evidence))
    if incident.datasets:
        yield from (
            "",
            "Reached:",
            *(f"  {'bad  ' if one.bad else 'clean'}  {one.node_id}" for one in incident.datasets),
        )
    for title, names in (
        ("Exposures", [one.name for one in incident.exposures]),
        ("Services", list(dict.fromkeys(one.service_id for one in incident.services))),
        ("Owners to tell", incident.owners),
    ):
        yield from ("", f"{title}: {', '.join(names)}") if names else ()
    yield from ("", "Plan:")
    for step in incident.plan.steps:
        yield f"  {step.number}. {_STEP_MARKS[step.state]}  {step.title}. {step.note}".rstrip()
    if incident.plan.commands:
        yield from ("", "Commands, in this order:", *(f"  {one.command}" for one in incident.plan.commands))
