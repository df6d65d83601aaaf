"""Take what names an erased namespace or run out of an event that stays, and leave the rest as it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from graphapp.events.decoding import decode
from graphapp.events.event import Event
from graphapp.util.ids import normal_run_id
from graphapp.util.secrets.url_credentials import without_credentials

ERASED = "(erased)"

_GONE: Any = object()
# These hold an event's own identity, or a dataset's own columns and label.
_NEVER_REWORDED = {"_producer", "_schemaURL", "schemaURL", "eventTime", "eventType", "runId", "schema", "version"}
_PARTS_OF_A_NAME = {"namespace", "name", "field"}
_KEY_FOR_A_NAME = re.compile("namespace|parent|job_?name|run_?id|table|dataset$|relation", re.IGNORECASE)
_ONE_WORD = re.compile(r"\w*")
_QUOTED_DOT = r"[\"`\]]?\.[\"`\[]?"
_NOT_QUALIFIED = r"(?<!\.)(?<!\.[\"`\[])"
_LONGEST_COMMON_WORD = 19


@dataclass(frozen=True)
class Subject:
    """What is erased."""

    name: str
    is_run: bool
    namespace: str = ""  # of a run whose id other namespaces use too

    @property
    def label(self) -> str:
        """As users give it, and as a text would have to."""
        return f"{self.name}@{self.namespace}" if self.namespace else self.name

    def owns(self, event: Event) -> bool:
        owners = [event.job] if event.job else [output.name for output in event.outputs]
        namespaces = {owner.namespace for owner in owners}
        if self.is_run:
            return event.run_id == self.name and (not self.namespace or self.namespace in namespaces)
        return self.name in namespaces

    def concerns(self, event: Event) -> bool:
        """Whether it owns the event, or the event points to it."""
        # The test of the bytes never misses, and spares most events the decoding.
        may_name = self._longest_word in event.data.lower() or b"\\u" in event.data
        objects = _objects(decode(event.data)[0], self) if may_name else ()
        return self.owns(event) or any(self.is_named_by(value) for _, value in objects)

    @cached_property
    def in_text(self) -> re.Pattern[str]:
        """Finds it in free text. A name such as `airflow` or `42` could mean anything there, and is never found."""
        is_common = re.fullmatch(r"[\w.]*", self.label) and len(self.label) <= _LONGEST_COMMON_WORD
        if is_common or not any(map(str.isalpha, self.label)):
            return re.compile("(?!)")
        # Not where a longer host name or a port makes it another place.
        return re.compile(rf"(?<![\w-])(?<!\w\.){re.escape(self.label)}(?![\w-]|\.\w|:\d+\b)", re.IGNORECASE)

    def is_named_by(self, value: Any) -> bool:
        """Whether an object of an event stands for the run, or for a dataset or job of the namespace."""
        if type(value) is not dict:
            return False
        if self.namespace:  # only a run together with its job says whose it is
            return _is_run(value.get("run"), self.name) and _is_in(value.get("job"), self.namespace)
        return _is_run(value, self.name) if self.is_run else _is_in(value, self.name)

    @cached_property
    def _longest_word(self) -> bytes:
        return max(re.findall(rb"[a-z0-9]+", self.name.encode().lower()), key=len, default=b"")


def _is_run(value: Any, run_id: str) -> bool:
    return type(value) is dict and "runId" in value and normal_run_id(str(value["runId"])) == run_id


def _is_in(value: Any, namespace: str) -> bool:
    given = value.get("namespace") if type(value) is dict and "name" in value else None
    return type(given) is str and without_credentials(given) == namespace


@dataclass
class Redaction:
    """For the events of one run, or for one other event. Show it all of them before it redacts any."""

    subject: Subject
    _datasets: set[str] = field(default_factory=set)  # erased names that the events give
    _jobs: set[str] = field(default_factory=set)
    _staying: set[str] = field(default_factory=set)  # the names of their other datasets, and of those ones' columns

    def note(self, document: dict[str, Any]) -> None:
        for key, value in _objects(document, self.subject):
            name = value.get("name")
            if self.subject.is_named_by(value):
                if type(name) is str and name and not self.subject.is_run:
                    (self._jobs if key == "job" or value.get("type") == "JOB" else self._datasets).add(name)
            elif type(name) is str and key != "job" and ("namespace" in value or key == "fields"):
                self._staying.add(name)

    def redacted(self, document: dict[str, Any]) -> dict[str, Any]:
        """Each object that names the subject goes. In texts, its name and its datasets' names become ERASED."""
        return self._members(document)

    def _members(self, value: dict[str, Any]) -> dict[str, Any]:
        kept = _NEVER_REWORDED | _PARTS_OF_A_NAME if "namespace" in value else _NEVER_REWORDED
        members = {key: item if key in kept else self._value(key, item) for key, item in value.items()}
        return {key: item for key, item in members.items() if item is not _GONE}

    def _value(self, key: str, value: Any) -> Any:
        if type(value) is dict:
            # A parent or a dependency is a run together with its job.
            goes = any(map(self.subject.is_named_by, (value, value.get("run"), value.get("job"))))
            return _GONE if goes else self._members(value)
        if type(value) is list:
            return [item for item in (self._value(key, item) for item in value) if item is not _GONE]
        return self._text(key, value) if type(value) is str else value

    def _text(self, key: str, text: str) -> str:
        if _KEY_FOR_A_NAME.search(key) and (text == self.subject.label or text in self._jobs):
            return text if text in self._staying else ERASED
        if _ONE_WORD.fullmatch(text) and not _KEY_FOR_A_NAME.search(key):
            return self.subject.in_text.sub(ERASED, text)  # a table may be called `batch`, as a job's type is
        return self.subject.in_text.sub(ERASED, self._names.sub(ERASED, text))

    @cached_property
    def _names(self) -> re.Pattern[str]:
        """A spelling that also fits a name that stays is left alone."""
        staying = "\n".join(self._staying)
        patterns = [re.escape(f"{self.subject.name}/{job}") for job in self._jobs]  # as in a parent's id
        for name in self._datasets:
            # SQL often leaves out the database and the schema. A path has no such short form.
            parts = [name] if "/" in name else name.split(".")
            for first in range(len(parts)):
                spelling = _QUOTED_DOT.join(map(re.escape, parts[first:]))
                if any(parts[first:]) and not _whole_words([spelling]).search(staying):
                    patterns.append(f"{_NOT_QUALIFIED if first else ''}{spelling}")
        return _whole_words(sorted(patterns, key=lambda pattern: (-len(pattern), pattern)) or ["(?!)"])


def _whole_words(patterns: list[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{'|'.join(patterns)})(?!\w|-\w)", re.IGNORECASE)


def _objects(document: dict[str, Any], subject: Subject) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each with the key that it lies under. Of what lies within an erased object, only the erased count."""
    waiting: list[tuple[str, Any, bool]] = [("", document, False)]
    while waiting:
        key, value, is_within_erased = waiting.pop()
        if type(value) is list:
            waiting += [(key, item, is_within_erased) for item in value]
        elif type(value) is dict:
            is_erased = subject.is_named_by(value)
            if is_erased or not is_within_erased:
                yield key, value
            waiting += [(*member, is_within_erased or is_erased) for member in value.items()]
