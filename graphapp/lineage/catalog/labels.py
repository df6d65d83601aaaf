"""The tags and owners that datasets and jobs have now, kept in memory until an event or an edit touches them."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from graphapp.lineage.catalog.descriptions import describe
from graphapp.lineage.catalog.namespaces import all_namespaces
from graphapp.lineage.catalog.summaries import dataset_nodes, job_details, listed_datasets
from graphapp.lineage.graph.model import DatasetNode
from graphapp.models import JobEdge
from graphapp.store.changes import KeptAnswers, mark_of
from graphapp.store.history import History
from graphapp.store.notes import job_notes
from graphapp.store.runs.jobs import names_around
from graphapp.store.search.texts import Aspect, Kind, all_candidates, holding, texts_by_hand
from graphapp.store.text_matching import fold
from graphapp.util.text import storable

Label = Literal["tag", "owner"]


class Labels(NamedTuple):
    tags: tuple[str, ...] = ()  # a dataset's include those of its columns
    owners: tuple[str, ...] = ()

    def of(self, label: Label) -> tuple[str, ...]:
        return self.tags if label == "tag" else self.owners


NO_LABELS = Labels()
_ASPECTS: dict[Label, Aspect] = {"tag": Aspect.TAGS, "owner": Aspect.OWNERS}
_kept: KeptAnswers[dict[Kind, dict[int, Labels]]] = KeptAnswers(2)


def labels_of(history: History, kind: Kind, keys: Collection[int]) -> dict[int, Labels]:
    """By the key of each dataset or job, as it is shown."""
    known = _known(history)[kind]
    if missing := [key for key in keys if key not in known]:
        known.update(_LOADERS[kind](history, missing))
    return {key: known.get(key, NO_LABELS) for key in keys}


def labelled(history: History, kind: Kind, label: Label, text: str | None = None) -> dict[int, Labels]:
    """Those that have this tag or owner, in any letter case. With no text, those that have any."""
    folded = None if text is None else fold(storable(text))
    found = labels_of(history, kind, _may_have(history, kind, label, folded))
    fits = {
        one: bool(one.of(label)) if folded is None else folded in map(fold, one.of(label)) for one in {*found.values()}
    }
    return {key: labels for key, labels in found.items() if fits[labels]}


def _known(history: History) -> dict[Kind, dict[int, Labels]]:
    memo = history.memo("labels")
    if not memo:
        with _kept.lock:
            mark = mark_of(history, None)
            known, touched = _kept.nearest(mark) or ({"dataset": {}, "job": {}}, None)
            if touched and (touched.datasets or touched.jobs):
                # A request on an older snapshot may still be adding to the old one.
                known = {kind: dict(some) for kind, some in known.items()}
                for dataset in history.datasets(touched.datasets).values():
                    known["dataset"].pop(dataset.key, None)
                for job in history.jobs(touched.jobs).values():
                    known["job"].pop(job.key, None)
            memo.update(_kept.keep(mark, known))
    return memo


def _may_have(history: History, kind: Kind, label: Label, folded: str | None) -> set[int]:
    item = "\n" if folded is None else f"\n{folded}\n"
    by_hand = [one for one, text in texts_by_hand(_ASPECTS[label]) if item in text]

    def names(of: Kind) -> set[int]:
        return all_candidates(_ASPECTS[label], [[holding(item)]], of) | {key for own, key in by_hand if own == of}

    jobs = {job.key for job in history.jobs(names("job")).values()} if kind == "job" or label == "owner" else set()
    if kind == "job":
        return jobs
    datasets = names("dataset").union(*names_around(jobs, JobEdge.Role.WRITES).values())
    for namespace in all_namespaces(history) if label == "owner" else ():
        if namespace.owner and folded in (None, fold(namespace.owner)):
            datasets.update(listed_datasets(history, namespace.name).values_list("id", flat=True))
    return {dataset.key for dataset in history.datasets(datasets).values()}


def inherited_owners(history: History, nodes: Sequence[DatasetNode]) -> list[Sequence[str]]:
    """For datasets that name no owner: those of the job that wrote the version, else the namespace's."""
    runs = history.runs(node.version.run_row for node in nodes if node.version)
    notes = job_notes(history, {run.job.key for run in runs.values()})
    of_runs = {row: notes[run.job.key].over(run.details).get("owners") for row, run in runs.items()}
    of_namespace = {one.name: [one.owner] for one in all_namespaces(history) if one.owner}
    return [
        (node.version and of_runs.get(node.version.run_row or 0)) or of_namespace.get(node.dataset.namespace, ())
        for node in nodes
    ]


def _of_datasets(history: History, keys: Sequence[int]) -> Iterable[tuple[int, Labels]]:
    nodes = dataset_nodes(history, list(history.datasets(keys).values()))
    descriptions = describe(history, nodes, as_datasets=True)
    unowned = [node for node, one in zip(nodes, descriptions, strict=True) if not one.details.get("owners")]
    inherited = dict(zip((node.dataset.key for node in unowned), inherited_owners(history, unowned), strict=True))
    for node, described in zip(nodes, descriptions, strict=True):
        tags = {tag for part in (described.details, *described.fields) for tag in part.get("tags", ())}
        # No schema lists the columns that only SQL gives.
        tags.update(
            *described.details.get("columnTags", {}).values(), *(one.tags for one in described.notes.fields.values())
        )
        owners = described.details.get("owners") or inherited[node.dataset.key]
        yield node.dataset.key, Labels(tuple(sorted(tags)), tuple(owners))


def _of_jobs(history: History, keys: Sequence[int]) -> Iterable[tuple[int, Labels]]:
    for key, details in job_details(history, keys).items():
        yield key, Labels(tuple(details.get("tags", ())), tuple(details.get("owners", ())))


_LOADERS: dict[Kind, Callable[[History, Sequence[int]], Iterable[tuple[int, Labels]]]] = {
    "dataset": _of_datasets,
    "job": _of_jobs,
}
