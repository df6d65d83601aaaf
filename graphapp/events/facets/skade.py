"""What marks a skade commit, and the facets in which an imported row keeps what OpenLineage has no place for."""

import re

from msgspec import Struct

from graphapp.events.facets.reading import reads
from graphapp.util.secrets.url_credentials import without_credentials

ROW_FACET = "skade_row"  # on the run of an event that was made from a row
SYSTEM_FACET = "skade_system"  # on a dataset, where the row says more than its namespace does
EXTERNAL = "external"
DEFAULT_OPERATION = "append"
OPERATIONS = (DEFAULT_OPERATION, "delete", "overwrite", "create", "release")

_DESCRIPTION = re.compile(r"skade (\w+) on \S")


def described_verb(description: str | None) -> str | None:
    """The verb of a job description of the form `skade <verb> on <table>`."""
    described = _DESCRIPTION.match(description or "")
    return described[1] if described else None


def declared_operation(description: str | None) -> str | None:
    verb = described_verb(description)
    return verb if verb in OPERATIONS else None


class System(Struct, frozen=True):
    system: str | None = None
    instance: str | None = None


@reads(System, repeats=False)
def system(facet: System, namespace: str) -> System:
    return System(facet.system, facet.instance and without_credentials(facet.instance))


class _Row(Struct):
    pass


@reads(_Row, repeats=False)
def row_mark(facet: _Row, namespace: str) -> bool:
    return True
