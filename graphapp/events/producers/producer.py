"""What a producer's module offers."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from graphapp.events.event import Event
from graphapp.events.facets.reading import Reader
from graphapp.events.facts import Merged
from graphapp.util.ids import Name


class Producer(NamedTuple):
    """Its steps apply to a job whose `jobType` names an integration, and to whatever has a facet that it reads."""

    integrations: tuple[str, ...] = ()
    lists_its_tables: bool = (
        False  # from the engine's plan, or by a rule of its own. Other names in its SQL are no tables.
    )
    run_readers: Mapping[str, Reader] = {}
    dataset_readers: Mapping[str, Reader] = {}
    # For the facts that name a dataset, a job or a view, and those that depend on which event says a thing.
    # Events share their `known` dictionaries, so it replaces them and never changes one.
    translate_event: Callable[[Event], None] | None = None
    # For all others. It sees what the run's events say together, and the job's name.
    translate_run: Callable[[Merged, Name | None], None] | None = None
