"""Find datasets and jobs by what is said of them now: tags, owners, descriptions and SQL."""

from collections.abc import Iterator, Sequence
from functools import partial

from graphapp.lineage.catalog.descriptions import describe
from graphapp.lineage.catalog.labels import labels_of
from graphapp.lineage.catalog.listings import dataset_names, job_names
from graphapp.lineage.catalog.search.hits import OF_TEXT, Hit, first_hits, named_hit
from graphapp.lineage.catalog.summaries import dataset_nodes, job_details
from graphapp.models.db.sql import chunks
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.history import History
from graphapp.store.runs.jobs import latest_run, latest_statements
from graphapp.store.search.texts import Aspect, Candidate, all_words, holding, sql_words, texts_by_hand
from graphapp.store.text_matching import Fit, Query

_MATCHED = {Aspect.TAGS: "tag", Aspect.OWNERS: "owner", Aspect.DESCRIPTION: "description", Aspect.SQL: "sql"}
_SHORTEST_WORD = 3  # in prose and SQL, shorter ones are everywhere
_BEFORE, _EXCERPT = 30, 120

Said = Iterator[tuple[DatasetRef | JobRef, Sequence[str]]]


def find_labelled(history: History, query: Query, most: int) -> set[Hit]:
    return _find(history, Aspect.TAGS, query, most) | _find(history, Aspect.OWNERS, query, most)


def find_described(history: History, query: Query, most: int) -> set[Hit]:
    if max(map(len, query.words)) < _SHORTEST_WORD:
        return set()
    return _find(history, Aspect.DESCRIPTION, query, most) | _find(history, Aspect.SQL, query, most)


def _find(history: History, aspect: Aspect, query: Query, most: int) -> set[Hit]:
    if aspect == Aspect.SQL:
        query = Query(sql_words(query.text))
    if not query.words:
        return set()
    check = partial(_hits, history, aspect, query)
    found = first_hits(aspect, [*all_words(query.words), [holding(word) for word in query.words]], check, most)
    by_hand = dict.fromkeys(one for one, text in texts_by_hand(aspect) if query.touches(text))
    for page in chunks(by_hand, most):
        found.update(check(page))
        if len(found) >= 2 * most:
            break
    return found


def _hits(history: History, aspect: Aspect, query: Query, page: Sequence[Candidate]) -> Iterator[Hit]:
    dataset_keys = {key for key, _, _ in dataset_names([key for kind, key in page if kind == "dataset"])}
    datasets = list(history.datasets(dataset_keys).values())
    names = job_names(history, [key for kind, key in page if kind == "job"])
    listed_as = {one.part or one.job: one.job for one in names}  # a single statement stands under its job
    jobs = list(listed_as)
    is_label = aspect in (Aspect.TAGS, Aspect.OWNERS)
    said = _labels if is_label else _descriptions if aspect == Aspect.DESCRIPTION else _statements
    for subject, texts in said(history, aspect, datasets, jobs):
        fits = ((query.fit(sql_words(text) if aspect == Aspect.SQL else text, subject.name), text) for text in texts)
        if best := min(((fit, text) for fit, text in fits if fit is not None), default=None):
            fit, text = best
            kind, shown = ("dataset", subject) if isinstance(subject, DatasetRef) else ("job", listed_as[subject])
            # A whole tag or owner is as good as the start of a name.
            rank = Fit.SEGMENT_START if is_label and fit <= Fit.LAST_SEGMENT else OF_TEXT + aspect
            hit = named_hit(kind, rank, shown.name, shown.id, shown.namespace)
            yield hit._replace(matched=_MATCHED[aspect], excerpt=text if is_label else _excerpt(query, text))


def _labels(history: History, aspect: Aspect, datasets: list[DatasetRef], jobs: list[JobRef]) -> Said:
    of_datasets = labels_of(history, "dataset", [dataset.key for dataset in datasets])
    of_jobs = labels_of(history, "job", [job.key for job in jobs])
    for subjects, labels in ((datasets, of_datasets), (jobs, of_jobs)):
        for subject in subjects:
            yield subject, labels[subject.key].of("tag" if aspect == Aspect.TAGS else "owner")


def _descriptions(history: History, aspect: Aspect, datasets: list[DatasetRef], jobs: list[JobRef]) -> Said:
    nodes = dataset_nodes(history, datasets)
    for dataset, described in zip(datasets, describe(history, nodes, as_datasets=True) if nodes else (), strict=True):
        of_columns = (f"{one['name']}: {one['description']}" for one in described.fields if one["description"])
        yield dataset, [described.details.get("description") or "", *of_columns]
    details = job_details(history, [job.key for job in jobs])
    yield from ((job, [details[job.key].get("description") or ""]) for job in jobs)


def _statements(history: History, aspect: Aspect, datasets: list[DatasetRef], jobs: list[JobRef]) -> Said:
    keys = [job.key for job in jobs]
    sql_keys = {job: event.sql_key for job, event in latest_statements(history, keys, None).items()}
    sql_keys |= {job: run.sql_key for job, run in latest_run(history, keys).items() if run.sql_key}
    statements = history.contents(sql_keys.values())
    yield from ((job, [statements.get(sql_keys.get(job.key), "")]) for job in jobs)


def _excerpt(query: Query, text: str) -> str:
    text = " ".join(text.split())
    lowered = text.lower()
    start = max(0, min((place for word in query.words if (place := lowered.find(word)) >= 0), default=0) - _BEFORE)
    return "…" * (start > 0) + text[start : start + _EXCERPT] + "…" * (start + _EXCERPT < len(text))
