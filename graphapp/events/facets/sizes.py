"""Keep huge facets, such as a Spark plan, out of lists and out of the fold."""

from typing import Any

import msgspec

from graphapp.events.event import FACET_GROUPS, Facets
from graphapp.events.facets.reading import is_deletion
from graphapp.events.readers import DATASET_READERS, JOB_READERS, RUN_READERS

LARGE_FACET_BYTES = 64_000
_INTERPRETED = frozenset({*RUN_READERS, *JOB_READERS, *DATASET_READERS})


def abridged(facets: Facets, keep: frozenset[str] = frozenset()) -> Facets:
    """The facets, with a note of its size in place of each large one."""
    result = dict(facets)
    for name, facet in facets.items():
        if name not in keep and not is_deletion(facet):
            size = len(msgspec.json.encode(facet))
            if size > LARGE_FACET_BYTES:
                result[name] = {"_omitted": "Too large for a list. Ask for its one run or version.", "_sizeBytes": size}
    return result


def slim_copy(document: dict[str, Any], size: int) -> bytes | None:
    """The event less the large facets that we do not interpret, if that at least halves it."""

    def slimmed(holder: Any) -> Any:
        if isinstance(holder, list):
            return [slimmed(item) if isinstance(item, dict) else item for item in holder]
        if not isinstance(holder, dict):
            return holder
        groups = [key for key in FACET_GROUPS if isinstance(holder.get(key), dict)]
        return holder | {key: abridged(holder[key], keep=_INTERPRETED) for key in groups}

    if size <= LARGE_FACET_BYTES:
        return None
    holders = [key for key in ("run", "job", "dataset", "inputs", "outputs") if key in document]
    slim = msgspec.json.encode(document | {key: slimmed(document[key]) for key in holders})
    return slim if len(slim) * 2 <= size else None
