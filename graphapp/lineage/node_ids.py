"""What a node id means. Names may hold `:`, `@` and `#`, so each way to split an id is looked up."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice, product
from typing import cast
from urllib.parse import unquote

from django.db.models import F, Q

from graphapp import models
from graphapp.lineage.bare_names import named_by_ending
from graphapp.lineage.errors import Ambiguous, Candidate, NotFound
from graphapp.store.datasets.version_ids import find_job_versions, find_versions, known_namespaces
from graphapp.store.facts import DatasetRef, JobRef, RunFact, VersionFact
from graphapp.store.former_ids import id_without_credentials
from graphapp.store.history import History
from graphapp.store.runs.jobs import latest_run
from graphapp.util.ids import MOST_SEPARATORS, id_text, key_of, normal_run_id
from graphapp.util.secrets.url_credentials import without_credentials
from graphapp.util.text import quoted, storable

MOST_SUGGESTIONS = 5
MOST_CANDIDATES = 20
ID_IN_MESSAGE = 300


@dataclass(frozen=True)
class Focus:
    """A dataset, a job, a version of either, or a run. A run has its `job` too."""

    dataset: DatasetRef | None = None
    version: VersionFact | None = None
    job: JobRef | None = None
    job_version: str | None = None
    runs: tuple[RunFact, ...] = ()

    @property
    def subject(self) -> DatasetRef | JobRef:
        subject = self.dataset or self.job
        assert subject is not None
        return subject

    @property
    def is_plain(self) -> bool:
        return not (self.version or self.job_version or self.runs)

    @property
    def id(self) -> str:
        if self.runs:
            return self.runs[0].id
        version = self.version.uuid if self.version else self.job_version
        return f"{self.subject.id}@{version}" if version else self.subject.id

    def plain(self) -> "Focus":
        return Focus(dataset=self.dataset, job=self.job)


def resolve(
    history: History, node_id: str, *, namespace: str | None = None, name: str | None = None, at: int | None = None
) -> Focus:
    """`namespace` and `name` choose among the ways to split an id. `at` is when `@latest` is meant."""
    node_id, namespace = id_without_credentials(storable(node_id)), namespace and without_credentials(namespace)
    kind, _, rest = node_id.partition(":")
    if kind == "run":
        return find_run(history, rest, namespace)
    if kind not in ("dataset", "job"):
        return _find_bare_name(history, node_id, namespace, at)
    splits = [
        split
        for split in (*_splits(rest), *_encoded_splits(history, kind, rest))
        if storable(namespace or split[0]) == split[0] and storable(name or split[1]) == split[1]
    ]
    lookup = history.datasets if kind == "dataset" else history.jobs
    subjects = lookup([key_of(*split[:2]) for split in splits])
    named = [(subjects[key], split) for split in splits if (key := key_of(*split[:2])) in subjects]
    if kind == "job" and not named:
        named = [(job, split) for split in splits if (job := _child_job(history, *split[:2]))]
    matches = {focus: split for subject, split in named for focus in _versions(history, subject, split[2], at)}
    if len(matches) == 1:
        return next(iter(matches))
    if matches:
        raise _ambiguous(node_id, matches)
    if named:
        subject, (_, _, spelling) = named[0]
        raise NotFound(
            f"The {kind} {quoted(subject.name, ID_IN_MESSAGE)} has no version {quoted(spelling)}.", [subject.id]
        )
    raise NotFound(f"No {kind} has the id {quoted(node_id, ID_IN_MESSAGE)}.", _close_ids(kind, rest))


def _find_bare_name(history: History, text: str, namespace: str | None, at: int | None) -> Focus:
    """A table comes before a job, which is often named after it."""
    for kind, (name, version) in product(("dataset", "job"), _names_and_versions(text)):
        subjects = named_by_ending(history, kind, name, namespace)
        if len(subjects) == 1:
            return find_named(history, kind, subjects[0].namespace, subjects[0].name, version, at)
        if subjects:
            ending = "" if version is None else f"@{version}"
            listed = [Candidate(one.id + ending, one.namespace, one.name) for one in subjects[:MOST_CANDIDATES]]
            such_as = ", such as these" if len(subjects) > MOST_CANDIDATES else ""
            raise Ambiguous(f"Several {kind}s are named {quoted(name, ID_IN_MESSAGE)}{such_as}. Give one's id.", listed)
    message = f"No dataset or job is named {quoted(text, ID_IN_MESSAGE)}, and an id starts with dataset:, job: or run:"
    raise NotFound(message, _close_ids("dataset", text) + _close_ids("job", text))


def find_run(history: History, text: str, namespace: str | None = None) -> Focus:
    """By its id. Where several namespaces use that, `namespace` or a final `@{namespace}` chooses."""
    text = storable(text)
    readings = [(normal_run_id(text), namespace)]
    marks = islice(re.finditer("@", text), MOST_SEPARATORS)
    readings += [(normal_run_id(text[: mark.start()]), text[mark.end() :]) for mark in marks]
    found = history.runs_by_id(run_id for run_id, _ in readings)
    for run_id, wanted in readings:
        parts = [part for part in found.get(run_id, ()) if not wanted or part.job.namespace == wanted]
        if len(runs := {part.id: part.job for part in reversed(parts)}) > 1:
            raise Ambiguous(
                f"Runs in {len(runs)} namespaces have the id {quoted(run_id, ID_IN_MESSAGE)}. "
                "Choose one by adding @ and its namespace.",
                sorted(Candidate(node_id, job.namespace, job.name) for node_id, job in runs.items()),
            )
        if parts:
            return Focus(job=parts[0].job, runs=tuple(parts))
    raise NotFound(f"No run has the id {quoted(text, ID_IN_MESSAGE)}.")


def find_named(
    history: History, kind: str, namespace: str, name: str, version: str | None = None, at: int | None = None
) -> Focus:
    """A dataset or job whose parts are known, so that nothing has to be split."""
    namespace, name = without_credentials(storable(namespace)), storable(name)
    key = key_of(namespace, name)
    subject = (history.datasets if kind == "dataset" else history.jobs)([key]).get(key)
    if subject is None:
        raise NotFound(f"No {kind} is named {quoted(name, ID_IN_MESSAGE)} in the namespace {quoted(namespace)}.")
    matches = _versions(history, subject, version and storable(version), at)
    if not matches:
        raise NotFound(f"The {kind} {quoted(name, ID_IN_MESSAGE)} has no version {quoted(version)}.", [subject.id])
    if len(matches) > 1:
        raise _ambiguous(f"{subject.id}@{version}", dict.fromkeys(matches, (namespace, name, version)))
    return matches[0]


def find_dataset(history: History, namespace: str, name: str) -> DatasetRef:
    return cast(DatasetRef, find_named(history, "dataset", namespace, name).dataset)


def find_job(history: History, namespace: str, name: str) -> JobRef:
    try:
        return cast(JobRef, find_named(history, "job", namespace, name).job)
    except NotFound:
        if job := _child_job(history, storable(namespace), storable(name)):
            return job
        raise


def _child_job(history: History, namespace: str, name: str) -> JobRef | None:
    """Marquez names a child job `{parent}.{name}`, so that spelling finds it too."""
    dots = islice(re.finditer(r"\.", name), MOST_SEPARATORS)
    prefixes = {key_of(namespace, name[dot.end() :]): name[: dot.start()] for dot in dots}
    prefixes = {job.key: prefixes[key] for key, job in history.jobs(prefixes).items()}
    for key, run in latest_run(history, prefixes).items():
        parent = run.parent_job
        if parent and f".{prefixes[key]}".endswith(f".{parent.name}"):
            return run.job
    return None


def _ambiguous(node_id: str, matches: dict[Focus, tuple[str, str, str | None]]) -> Ambiguous:
    return Ambiguous(
        f"{quoted(node_id, ID_IN_MESSAGE)} can mean {len(matches)} things. Choose one with the separate "
        "`namespace` and `name` parameters, or with the version's full id.",
        sorted((Candidate(focus.id, *split[:2]) for focus, split in matches.items()), key=lambda one: (one[1:], one)),
    )


def _splits(text: str) -> Iterator[tuple[str, str, str | None]]:
    """Each way to read the text as a known namespace, a name and perhaps a version."""
    colons = islice(re.finditer(":", text), MOST_SEPARATORS)
    namespaces = {key_of(text[: colon.start()]): colon.start() for colon in colons}
    known = known_namespaces(namespaces)
    for end in sorted(namespaces[key] for key in known):
        yield from ((text[:end], name, version) for name, version in _names_and_versions(text[end + 1 :]))


def _encoded_splits(history: History, kind: str, text: str) -> list[tuple[str, str, str | None]]:
    """The readings of the id of a name whose plain id is, or once was, another's too. See util.ids.id_text."""
    if "%3A" not in text:
        return []
    lookup = history.datasets if kind == "dataset" else history.jobs
    if lookup([key_of(*split[:2]) for split in _splits(text)]):
        return []
    namespace, _, rest = text.partition(":")
    return [(unquote(namespace), unquote(name), version) for name, version in _names_and_versions(rest)]


def _names_and_versions(text: str) -> Iterator[tuple[str, str | None]]:
    yield text, None
    for mark in list(re.finditer("[@#]", text))[-MOST_SEPARATORS:]:
        yield text[: mark.start()], text[mark.end() :]


def _versions(history: History, subject: DatasetRef | JobRef, spelling: str | None, at: int | None) -> list[Focus]:
    if isinstance(subject, DatasetRef):
        versions = [None] if spelling is None else find_versions(history, subject, spelling, at)
        return [Focus(dataset=subject, version=version) for version in versions]
    job_versions = [None] if spelling is None else find_job_versions(history, subject, spelling, at)
    return [Focus(job=subject, job_version=version) for version in job_versions]


def _close_ids(kind: str, text: str) -> list[str]:
    wanted = re.sub(r"[@#][^@#]*$", "", text)[-200:].lower()
    word = re.split(r"[:./]", wanted.rstrip(":./"))[-1]
    if not word:
        return []
    # One slip of the keyboard leaves at least one of these parts whole.
    third = max(len(word) // 3, min(len(word), 2))
    alike = Q(name__icontains=word[:third]) | Q(name__icontains=word[-third:])
    rows = (
        models.Dataset.objects.filter(shown_as=F("id"))
        if kind == "dataset"
        else models.Job.objects.filter(joined_to=None)
    )
    names = rows.filter(alike).order_by("sort_name", "id").values_list("namespace", "name", "shares_id")[:1000]

    def likeness(namespace: str, name: str) -> float:
        whole = SequenceMatcher(None, wanted, f"{namespace}:{name}"[-200:].lower()).ratio()
        last = SequenceMatcher(None, word, re.split(r"[:./]", name[-200:].lower())[-1]).ratio()
        return 1.0 + whole if word in name.lower() else (whole + 2 * last) / 3

    ranked = sorted((-likeness(*name[:2]), f"{kind}:{id_text(*name)}") for name in names)
    return [node_id for score, node_id in ranked[:MOST_SUGGESTIONS] if score < -0.5]
