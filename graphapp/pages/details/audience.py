"""The part of the Impact tab that lists services and owners."""

import json

from graphapp.entities.audience import Audience, Owner, ServiceRead
from graphapp.pages.details.listing import Context
from graphapp.queries.links import site_url
from graphapp.render.short_names import split_name
from graphapp.util.times import format_time

_MOST_LISTED = 50


def audience_context(audience: Audience) -> Context:
    reads, owners = audience
    return {
        "service_count": len({read.service for read in reads}),
        "service_reads": list(map(_read, reads[:_MOST_LISTED])),
        "more_service_reads": len(reads[_MOST_LISTED:]),
        "owner_count": len(owners),
        "owners": [(owner.name, _owned(owner)) for owner in owners[:_MOST_LISTED]],
        "more_owners": len(owners[_MOST_LISTED:]),
    }


def _read(read: ServiceRead) -> tuple[ServiceRead, str, str]:
    card = f"service:{read.service}"
    return read, site_url("services", select=card, to=format_time(read.last + 1)), json.dumps([card, read.dataset.id])


def _owned(owner: Owner) -> list[tuple[str, list[str]]]:
    return [
        ("Dataset", sorted(dataset.name for dataset in owner.datasets)),
        ("Job", sorted(split_name(job.name, is_job=True).core for job in owner.jobs)),
        ("Exposure", sorted(owner.exposures.values())),
        ("Service", sorted(owner.services)),
    ]
