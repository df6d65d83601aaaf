"""Find the names that a reader may not see in free text, such as SQL, an error or a scheduler's facet.

Texts and names are compared as runs of words in any letter case, so quoting does not matter.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from graphapp.access.caller import Caller, Grant, Role
from graphapp.access.veil import veil
from graphapp.models import sql

Words = tuple[str, ...]

_WORD = re.compile(r"\w+")
_LETTER = re.compile(r"[^\W\d_]")
_NAMES = "SELECT namespace, name FROM graphapp_dataset UNION ALL SELECT namespace, name FROM graphapp_job"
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


class HiddenNames:
    def __init__(self, hidden: Iterable[tuple[str, str]], visible: Iterable[tuple[str, str]]) -> None:
        self._spellings: set[Words] = set()
        for namespace, name in hidden:
            self._spellings.update(_spellings(name))
            # A namespace of one word, such as `airflow` or `default`, is in every event.
            self._spellings.update(words for words in [_words(namespace)] if len(words) > 1)
        self._spellings = {words for words in self._spellings if _LETTER.search("".join(words))}
        self._lengths: dict[str, set[int]] = {}
        for words in self._spellings:
            self._lengths.setdefault(words[0], set()).add(len(words))
        # What is part of a visible name gives nothing away.
        self._spellings -= {found for text in {part for name in visible for part in name} for found in self._find(text)}

    def _find(self, text: str) -> Iterator[Words]:
        words = _words(text)
        for start, word in enumerate(words):
            for length in self._lengths.get(word, ()):
                if words[start : start + length] in self._spellings:
                    yield words[start : start + length]

    def occur_in(self, text: str) -> bool:
        return any(self._find(text))


def hidden_names(caller: Caller) -> HiddenNames:
    with veil(lifted=True):
        return _loaded(caller.grants, sql.fetch(_FINGERPRINT)[0])


@lru_cache(maxsize=16)
def _loaded(grants: frozenset[Grant], fingerprint: sql.Row) -> HiddenNames:
    caller = Caller("", grants)
    sides: dict[bool, list[sql.Row]] = {False: [], True: []}
    for name in sql.fetch(_NAMES):
        sides[caller.may(Role.READ, *name)].append(name)
    granted = [(grant.namespace or "", grant.prefix) for grant in grants]
    return HiddenNames(sides[False], sides[True] + granted)
