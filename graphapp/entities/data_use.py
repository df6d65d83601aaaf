"""When services read and wrote given datasets, to the microsecond: what impact needs."""

from collections.abc import Iterable

from graphapp.access.caller import Caller
from graphapp.entities.declarations import Declarations
from graphapp.entities.known_data import KnownData
from graphapp.entities.rows import WINDOW, DataUse, TimeRange
from graphapp.entities.span_sources import SpanSources
from graphapp.models.db import sql
from graphapp.store.entities import span_groups
from graphapp.store.entities.span_reader import first_starts
from graphapp.store.history import History

_ALL_TIME = TimeRange(sql.BEFORE_ALL, sql.AFTER_ALL)


def data_uses(
    history: History, caller: Caller, asked: Iterable[tuple[int, TimeRange]], *, by_minute: bool = True
) -> list[DataUse]:
    """`asked` pairs the key of a linked dataset with a range. It costs what the spans that name those datasets do.

    Unless `by_minute`, a row covers its whole range, and has its first window.
    """
    questions = sorted(set(asked))
    if not questions:
        return []
    sources = SpanSources(caller, Declarations())
    shapes = KnownData(history, sources).shapes_by_dataset(min(during.start for _, during in questions))
    probes = [(dataset, shape, during) for dataset, during in questions for shape in shapes.get(dataset, ())]
    uses: dict[tuple[object, ...], DataUse] = {}
    groups = span_groups.spans_of_shapes(sources, [probe[1:] for probe in probes], by_minute)
    for index, (origin, (first, last), figures) in groups:
        if (service := sources.service(origin)) is None:
            continue
        dataset, shape, during = probes[index]
        writes, window = sources.shapes[shape].target.writes, first - first % WINDOW
        use = DataUse(service.id, dataset, during, writes, window, first, last, figures.requests, figures.errors)
        key = (service.id, dataset, during, writes, window if by_minute else None)
        uses[key] = _merged(uses[key], use) if key in uses else use
    return sorted(uses.values())


def data_users(history: History, caller: Caller, dataset_keys: Iterable[int]) -> set[tuple[str, int, bool]]:
    """Each service id that has at any time used one of these datasets, with the dataset and whether it wrote."""
    keys = set(dataset_keys)
    declarations = Declarations()
    if declarations.override_services:
        ranges = [(key, _ALL_TIME) for key in keys]
    else:
        # The spans of a shape then all have one service id, so its first span tells as much as all of them.
        shapes = KnownData(history, SpanSources(caller, declarations)).shapes_by_dataset(sql.BEFORE_ALL)
        probes = [(shape, key) for key in keys for shape in shapes.get(key, ())]
        starts = zip(probes, first_starts([shape for shape, _ in probes]), strict=True)
        ranges = [(key, TimeRange(start, start)) for (_, key), start in starts if start is not None]
    uses = data_uses(history, caller, ranges, by_minute=False)
    return {(use.service_id, use.dataset_key, use.writes) for use in uses}


def _merged(one: DataUse, other: DataUse) -> DataUse:
    return one._replace(
        window_start=min(one.window_start, other.window_start),
        first_at=min(one.first_at, other.first_at),
        last_at=max(one.last_at, other.last_at),
        request_count=one.request_count + other.request_count,
        error_count=one.error_count + other.error_count,
    )
