"""What a search finds, and the order that it comes in."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from graphapp.store.search.texts import Aspect, Candidate, Needs, candidates
from graphapp.store.text_matching import Fit, Span

KINDS = ("dataset", "job", "column", "version", "run")  # among equal matches, in this order
MATCHED = ("name", "id", "tag", "owner", "description", "sql")
# Names have the ranks of Fit, and these follow. Short words turn up in ids by chance.
OF_PART_OF_ID = len(Fit) + 1
OF_TEXT = 2 * len(Fit) + 1
_MOST_PAGES = 20


class Hit(NamedTuple):
    """These sort best first, and by nothing that depends on the order in which events arrived."""

    rank: int
    kind_order: int
    tiebreak: int  # a name's length, or how long ago a run or version was
    text: str
    node_id: str  # for a column, its dataset's
    context: str
    highlights: tuple[Span, ...] = ()
    matched: str = "name"
    excerpt: str | None = None  # the tag or owner, or the part of a description or SQL, that matched

    @property
    def kind(self) -> str:
        return KINDS[self.kind_order]


def named_hit(kind: str, rank: int, name: str, node_id: str, context: str, spans: Iterable[Span] = ()) -> Hit:
    return Hit(rank, KINDS.index(kind), len(name), name, node_id, context, tuple(spans))


def first_hits(
    aspect: Aspect, needs: Needs, check: Callable[[Sequence[Candidate]], Iterable[Hit]], most: int
) -> set[Hit]:
    """Check candidates from the index, those with short names first, until enough hold."""
    found: set[Hit] = set()
    for number, page in enumerate(candidates(aspect, needs, 2 * most), 1):
        found.update(check(page))
        if len(found) >= most or number == _MOST_PAGES:
            break
    return found
