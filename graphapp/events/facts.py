"""The neutral facts that producers' habits and SQL are turned into. They stand in `known`, beside facets' meanings.

| Of        | Key               | Says                                                                        |
|-----------|-------------------|-----------------------------------------------------------------------------|
| An output | `write`           | A `Write`, where any sign gives one                                         |
|           | `changes_no_data` | The run names it, but made no new version of it                             |
|           | `unconfirmed`     | If an earlier run wrote its label too, this run wrote nothing               |
|           | `is_view`         | It passes data on as a view does                                            |
|           | `temporary`       | It does not outlive the run                                                 |
|           | `sql_sources`     | The inputs that feed it, by the SQL                                         |
| An input  | `written_first`   | The run wrote it before reading it                                          |
| A dataset | `exposures`       | The dashboards and other consumers that depend on it                        |
|           | `implied`         | Only the SQL names it                                                       |
|           | `guessed`         | So its name is a guess, which gives way to what the run's other events list |
| A run     | `skipped`         | It did no work                                                              |
|           | `set_by_hand`     | A person set its final state                                                |
|           | `instance`        | Which it is of the runs of one job that go side by side                     |
|           | `child_states`    | Its word on its children, by job name: `skipped`, `failed` or `completed`   |
| A job     | `sameJob`         | The name that it shares with other spellings of the same job                |
|           | `partOf`          | The job of which it is a single statement                                   |
|           | `namedOnly`       | The outputs that need not exist                                             |
"""

from collections.abc import Set
from enum import Enum
from typing import Any

from msgspec import Struct

from graphapp.events.event import DELETED, Event, Mention
from graphapp.util.ids import Name

Known = dict[str, Any]


class Write(Enum):
    """What one sign says that a write did. The values are those of the `writeMode` facet."""

    ADDS = "append"  # earlier rows stay, though some may be changed or deleted
    REPLACES = "overwrite"
    REPLACES_PART = "overwrite_partitions"
    NOTHING = "none"


class Exposure(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str
    type: str | None = None
    url: str | None = None
    owners: tuple[str, ...] = ()


class Merged(Struct, gc=False):
    """What a run's events say together: the meanings of the facets that we interpret, and the neutral facts."""

    run: Known
    job: Known
    inputs: dict[Name, Known]
    outputs: dict[Name, Known]


def fact(known: Known, name: str) -> Any:
    """What a single event says under this name. None if it says nothing, or deletes the facet."""
    meaning = known.get(name)
    return None if meaning is DELETED else meaning


def note_part_of_parent(event: Event) -> None:
    if parent := fact(event.run_known, "parent"):
        event.job_known = event.job_known | {"partOf": parent.job}


def add_implied_inputs(event: Event, names: Set[Name]) -> None:
    missing = names - {mention.name for mention in event.inputs}
    event.inputs += [Mention(name, {"implied": True}) for name in sorted(missing)]
