"""Find datasets, jobs and columns by their names."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from graphapp.lineage.catalog.listings import dataset_names, job_names
from graphapp.lineage.catalog.search.hits import Hit, first_hits, named_hit
from graphapp.lineage.columns.schemas import column_types
from graphapp.store.datasets.schemas import datasets_by_last_schema
from graphapp.store.facts import JobRef
from graphapp.store.history import History
from graphapp.store.search.texts import Aspect, Candidate, Needs, all_words, candidates, holding
from graphapp.store.text_matching import SEGMENT_ENDS, Fit, Query

_MOST_PARSED = 3

Check = Callable[[Sequence[Candidate]], Iterator[Hit]]


def find_names(history: History, query: Query, most: int) -> set[Hit]:
    """Datasets and jobs. A table comes before a job that fits no better, or that is only named after it."""
    datasets = _best_first(Aspect.DATASET_NAME, query, partial(dataset_hits, history, query), most)
    jobs = _best_first(Aspect.JOB_NAME, query, partial(job_hits, history, query), most)
    best = min((hit.rank for hit in datasets), default=Fit.ELSEWHERE)
    behind = best if best <= Fit.WORD_START else 0
    return datasets | {hit._replace(rank=max(hit.rank, behind)) for hit in jobs}


def find_columns(history: History, query: Query, since: int, most: int) -> set[Hit]:
    check = partial(column_hits, history, query, since)
    found = _best_first(Aspect.COLUMNS, query, check, most, in_context=False)
    table, _, column = query.text.rpartition(".")
    if table and column and len(query.words) == 1:
        own = Query(column)
        check = partial(column_hits, history, own, since, table=Query(table))
        for needs in _tiers(own, in_context=False):
            found |= first_hits(Aspect.COLUMNS, [*needs, *all_words(Query(table).words)], check, most)
        if not any(hit.rank <= Fit.LAST_SEGMENT for hit in found):
            found.update(_derived_columns(history, Query(table), own))
    return found


def _derived_columns(history: History, table: Query, column: Query) -> Iterator[Hit]:
    """Those that only a table's SQL gives are in no index. It may have to be parsed, so only a few tables are tried."""
    named = next(candidates(Aspect.DATASET_NAME, next(_tiers(table, in_context=False)), _MOST_PARSED), [])
    datasets = history.datasets(
        {key for key, _, name in dataset_names([one.name_key for one in named]) if table.touches(name)}
    )
    for (dataset, _), columns in (
        column_types(history, [(one, None) for one in datasets.values()], None).items() if datasets else ()
    ):
        for name in columns:
            if (fit := column.fit(name)) is not None:
                rank = max(fit, Fit.LAST_SEGMENT)
                yield named_hit(
                    "column", rank, name, dataset.id, f"{dataset.name} · {dataset.namespace}", column.spans(name)
                )


def _best_first(aspect: Aspect, query: Query, check: Check, most: int, *, in_context: bool = True) -> set[Hit]:
    found: set[Hit] = set()
    for needs in _tiers(query, in_context=in_context):
        found |= first_hits(aspect, needs, check, most)
        if len(found) >= most:
            break
    return found


def _tiers(query: Query, *, in_context: bool) -> Iterator[Needs]:
    """What the index is asked for in turn, so that thousands of poor matches never crowd out a good one."""
    starts = ["\n", *SEGMENT_ENDS]
    yield [[holding(f"{start}{query.folded}\n") for start in starts]]
    yield [[holding(start + query.folded) for start in starts]]
    yield [*all_words(query.words), [holding(word) for word in query.words]]
    if in_context:
        yield all_words(query.words)


def dataset_hits(history: History, query: Query, page: Sequence[Candidate]) -> Iterator[Hit]:
    matches = defaultdict(list)
    for key, namespace, name in dataset_names([one.name_key for one in page]):
        if (fit := _name_fit(query, namespace, name)) is not None:
            matches[key].append((fit, namespace, name))
    own_names = {key: (shown, (shown.namespace, shown.name)) for key, shown in history.datasets(matches).items()}
    for key, (shown, own_name) in own_names.items():
        if (own_fit := _name_fit(query, *own_name)) is not None:
            matches[key].append((own_fit, *own_name))
        fit, namespace, name = min(matches[key], key=lambda match: (match[0], match[1:] != own_name, match[1:]))
        context = namespace if (namespace, name) == own_name else f"{namespace} · another name of {shown.name}"
        yield named_hit("dataset", fit, name, shown.id, context, query.spans(name))


def job_hits(history: History, query: Query, page: Sequence[Candidate]) -> Iterator[Hit]:
    """Each job once. Its other names and its statements show only where its own name does not match."""
    matches: dict[JobRef, list[tuple[Fit, bool, int, str, str, JobRef | None]]] = defaultdict(list)
    for job, namespace, name, part in job_names(history, [one.name_key for one in page]):
        if (fit := _name_fit(query, job.namespace, job.name)) is not None:
            matches[job].append((fit, False, 0, job.namespace, job.name, None))
        elif (fit := _name_fit(query, namespace, name)) is not None:
            matches[job].append((fit, True, len(name), namespace, name, part))
    for job, found in matches.items():
        fit, is_other, _, namespace, name, part = min(found, key=lambda match: match[:5])
        context = f"{namespace} · {'a statement' if part else 'another name'} of {job.name}" if is_other else namespace
        yield named_hit("job", fit, name, (part or job).id, context, query.spans(name))


def _name_fit(query: Query, namespace: str, name: str) -> Fit | None:
    fit = query.fit(name, namespace)
    return Fit.ELSEWHERE if fit is None and query.occurs_in(namespace, name) else fit


def column_hits(
    history: History, query: Query, since: int, page: Sequence[Candidate], table: Query | None = None
) -> Iterator[Hit]:
    """The columns in the last schema that a dataset's writers, its readers and its dataset events each reported."""
    names = dataset_names([one.name_key for one in page])
    table_fits = {key: fit for key, _, name in names if (fit := table.fit(name) if table else Fit.WHOLE) is not None}
    shown = history.datasets(table_fits)
    holders = datasets_by_last_schema(list(shown), since)
    has_a_word = cache(query.touches)
    for schema, columns in history.contents(holders).items():
        for column in filter(has_a_word, (column["name"] for column in columns)):
            for dataset in map(shown.__getitem__, holders[schema]):
                context = f"{dataset.name} · {dataset.namespace}"
                if (fit := query.fit(column, context)) is not None:
                    # One step down, or a column that many datasets have would hide the dataset of the same name.
                    rank = max(fit, table_fits[dataset.key]) if table else fit + 1
                    yield named_hit("column", rank, column, dataset.id, context, query.spans(column))
