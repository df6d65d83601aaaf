"""Find the names that a reader may not see in free text, such as SQL, an error or a scheduler's facet.

Texts and names are compared as runs of words in any letter case, so quoting does not matter.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate

from graphapp.access.caller import Caller, Grant, Role
from graphapp.models.db import sql
from graphapp.store.security.row_security import row_filter

Words = tuple[str, ...]

_WORD = re.compile(r"\w+")
_LETTER = re.compile(r"[^\W\d_]")
_NAMES = "SELECT namespace, name FROM graphapp_{}"
_BEFORE_A_TABLE = frozenset({"from", "join", "into", "update", "table", "relation", "view", "truncate", "exists"})
# Databases name a table's constraints, indexes and sequences after it, and dbt its temporary copies.
_DERIVED_NAME = re.compile(
    r"(?:pk|fk|uq|uk|ux|ix|idx|ck|chk)_+(\w{1,200})"
    r"|(\w{1,200}?)_(?:[pf]?key|pk|fk|uq|uniq|unique|idx|check|excl|seq|null|ibfk|_dbt_\w+)_?\d*"
)
_LONGEST_DERIVED_NAME = 200
# Far cheaper than reading the names, and unlike the revision it stays the same while only runs arrive.
_KEYS = "SELECT id FROM graphapp_dataset UNION ALL SELECT id FROM graphapp_job"
_FINGERPRINT = f"SELECT COUNT(*), SUM(id / 4294967296) FROM ({_KEYS}) n"


def _words(text: str) -> Words:
    return tuple(_WORD.findall(text.casefold()))


def _spellings(name: str) -> Iterator[Words]:
    yield _words(name)
    if "/" not in name and name.count(".") > 1:
        # SQL seldom names the database.
        yield _words(".".join(name.rsplit(".", 2)[1:]))


def _bare_name(name: str) -> Words:
    """`hr.pay.salaries` and `lake/hr/salaries/day=1/x.csv` may both be called `salaries`."""
    if "/" not in name:
        return _words(name.rpartition(".")[2])
    levels = [level for level in name.partition("=")[0].split("/")[: -1 if "=" in name else None] if level]
    return next((_words(level.partition(".")[0]) for level in reversed(levels) if _LETTER.search(level)), ())


def _tables_behind(word: str) -> Iterator[str]:
    """`salaries_ssn_key` may belong to `salaries` or to `salaries_ssn`."""
    if "_" in word and len(word) <= _LONGEST_DERIVED_NAME and (derived := _DERIVED_NAME.fullmatch(word)):
        yield from accumulate((derived[1] or derived[2]).split("_"), "{}_{}".format)


class _Phrases:
    def __init__(self, phrases: Iterable[Words]) -> None:
        self.all = {words for words in phrases if _LETTER.search("".join(words))}
        self._lengths: dict[str, set[int]] = {}
        for words in self.all:
            self._lengths.setdefault(words[0], set()).add(len(words))

    def find(self, words: Words) -> Iterator[tuple[int, Words]]:
        for start, word in enumerate(words):
            for length in self._lengths.get(word, ()):
                if words[start : start + length] in self.all:
                    yield start, words[start : start + length]

    def drop_those_in(self, texts: Iterable[str]) -> None:
        self.all -= {found for text in set(texts) for _, found in self.find(_words(text))}


class HiddenNames:
    def __init__(self, caller: Caller, datasets: list[sql.Row], jobs: list[sql.Row]) -> None:
        visible = {name for name in (*datasets, *jobs) if caller.may(Role.READ, *name)}
        hidden = {*datasets, *jobs} - visible
        # A namespace of one word, such as `airflow` or `default`, is in every event.
        namespaces = (words for namespace, _ in hidden if len(words := _words(namespace)) > 1)
        self._full = _Phrases([*namespaces, *(words for _, name in hidden for words in _spellings(name))])
        self._bare = _Phrases(_bare_name(name) for _, name in hidden.intersection(datasets))
        # What is part of a visible name gives nothing away.
        granted = [(grant.namespace or "", grant.prefix) for grant in caller.grants]
        self._full.drop_those_in(part for name in (*visible, *granted) for part in name)
        self._bare.drop_those_in(name for _, name in visible.intersection(datasets))

    def occur_in(self, text: str) -> bool:
        """A bare table name may be an everyday word, so in any text it counts only where SQL would have a table."""
        words = _words(text)
        starts = (start for start, _ in self._bare.find(words) if start)
        return any(self._full.find(words)) or any(words[start - 1] in _BEFORE_A_TABLE for start in starts)

    def occur_in_code(self, text: str) -> bool:
        """For SQL, source code and errors, where a bare table name counts wherever it stands."""
        words = _words(text)
        derived = ((table,) for word in set(words) for table in _tables_behind(word))
        return any(self._full.find(words)) or any(self._bare.find(words)) or not self._bare.all.isdisjoint(derived)


def hidden_names(caller: Caller) -> HiddenNames:
    with row_filter(lifted=True):
        return _loaded(caller.grants, sql.fetch(_FINGERPRINT)[0])


@lru_cache(maxsize=16)
def _loaded(grants: frozenset[Grant], fingerprint: sql.Row) -> HiddenNames:
    return HiddenNames(Caller("", grants), sql.fetch(_NAMES.format("dataset")), sql.fetch(_NAMES.format("job")))
