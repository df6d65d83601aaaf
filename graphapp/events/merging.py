"""What several events say together: per facet name, the latest event wins."""

from collections.abc import Iterable, Iterator, Sequence, Set
from typing import Any

from graphapp.events.event import DELETED, Event, Facets, Mention
from graphapp.events.facets.reading import is_deletion
from graphapp.events.facts import Known, Merged
from graphapp.events.producers.habits import translate_run
from graphapp.util.ids import Name


def merge_meanings(ordered: list[Event]) -> Merged:
    """`ordered` is sorted by Event.precedence."""
    run: dict[str, Any] = {}
    job: dict[str, Any] = {}
    inputs: dict[Name, dict[str, Any]] = {}
    outputs: dict[Name, dict[str, Any]] = {}
    implied: list[Name] = []
    guesses: list[Event] = []
    for event in ordered:
        run |= event.run_known
        job |= event.job_known
        for mention in event.inputs:
            if "implied" not in mention.known:
                inputs.setdefault(mention.name, {}).update(mention.known)
            elif "guessed" in mention.known:
                guesses.append(event)
            else:
                implied.append(mention.name)
        for mention in event.outputs:
            if "guessed" not in mention.known:
                outputs.setdefault(mention.name, {}).update(mention.known)
            else:
                guesses.append(event)
    for known in (run, job, *inputs.values(), *outputs.values()):
        _drop_deleted(known)
    for dataset in implied:
        inputs.setdefault(dataset, {"implied": True})
    if guesses and not ("jobType" in job and job["jobType"].streams):
        _add_guesses(guesses[-1], inputs, outputs)
    merged = Merged(run, job, inputs, outputs)
    translate_run(merged, ordered[0].job if ordered else None)
    return merged


def _drop_deleted(known: Known) -> None:
    for name, meaning in [*known.items()]:
        if meaning is DELETED:
            del known[name]


def _add_guesses(event: Event, inputs: dict[Name, Known], outputs: dict[Name, Known]) -> None:
    """They count only if the event that they were made from lists all that the run's events do."""
    sides = ((inputs, event.inputs), (outputs, event.outputs))
    if all(listed.keys() <= {mention.name for mention in mentions} for listed, mentions in sides):
        for listed, mentions in sides:
            listed |= {mention.name: dict(mention.known) for mention in mentions if mention.name not in listed}


def _is_empty_schema(name: str, facet: Any) -> bool:
    return name == "schema" and not is_deletion(facet) and not (isinstance(facet, dict) and facet.get("fields"))


def merge_facets(ordered: Iterable[Facets | None]) -> Facets:
    """The facets as they were sent, from the earliest event's to the latest's."""
    merged: Facets = {}
    for facets in ordered:
        for name, facet in (facets or {}).items():
            if is_deletion(facet):
                merged.pop(name, None)
            elif facet is not None and not (
                _is_empty_schema(name, facet) and not _is_empty_schema(name, merged.get(name))
            ):
                merged[name] = facet
    return dict(sorted(merged.items()))


def decisive_events(ordered: Sequence[Event], apart_from: Set[Name] = frozenset()) -> list[Event]:
    """The events that still matter to the merge, whatever arrives later. They must carry their facets.

    These are the latest to report each facet and the first to name each dataset, so a stream's
    next heartbeat costs the same after a million others. What they say of the datasets in `apart_from` does not count.
    """
    kept: set[bytes] = set()
    for events, slots_of in ((reversed(ordered), _facet_slots), (ordered, _dataset_slots)):
        taken: set[tuple[Any, ...]] = set()
        for event in events:
            if slots := set(slots_of(event, apart_from)) - taken:
                taken |= slots
                kept.add(event.digest)
    return [event for event in ordered if event.digest in kept]


def _mentions(event: Event, apart_from: Set[Name]) -> Iterator[tuple[bool, Mention]]:
    # The job version leaves implied inputs out, so their events must stay at hand.
    yield from ((False, read) for read in event.inputs if read.name not in apart_from or "implied" in read.known)
    yield from ((True, write) for write in event.outputs if write.name not in apart_from or "implied" in write.known)


def _dataset_slots(event: Event, apart_from: Set[Name]) -> Iterator[tuple[Any, ...]]:
    # An undated event sorts first, but gives a time only where there is no dated one.
    mentions = _mentions(event, apart_from)
    return ((writes, mention.name, bool(event.time), "implied" in mention.known) for writes, mention in mentions)


def _facet_slots(event: Event, apart_from: Set[Name]) -> Iterator[tuple[Any, ...]]:
    yield ("event",)
    groups: list[tuple[Any, Facets | None]] = [
        ("run", event.run_facets),
        ("run meaning", event.run_known),
        ("job", event.job_facets),
        ("job meaning", event.job_known),
    ]
    for writes, mention in _mentions(event, apart_from):
        for part, facets in enumerate((mention.facets, mention.io_facets, mention.known)):
            groups.append(((writes, mention.name, part), facets))
    for scope, facets in groups:
        for name, facet in (facets or {}).items():
            if facet is not None:
                yield scope, name, _is_empty_schema(name, facet)
