"""What the viewer's page needs for its first picture, named in the page so that the browser fetches it all at once."""

import re
from functools import cache
from pathlib import Path, PurePosixPath
from posixpath import normpath
from typing import NamedTuple
from urllib.parse import quote_plus

from django.contrib.staticfiles import finders
from django.http import QueryDict

from graphapp.lineage.errors import LineageError
from graphapp.lineage.node_ids import resolve
from graphapp.lineage.timeline.by_time import ByTime
from graphapp.lineage.timeline.moves import surroundings
from graphapp.queries.links import site_url
from graphapp.store.history import open_history

FAN_OUT = "12"  # as in static/js/viewer/state.js
_IMPORT = re.compile(r'^import [^"]*"(\.[^"]+)";$', re.MULTILINE)
# Any other parameter makes an address that only the page's own code turns into a question.
_PASSED_ON = frozenset({"nodeId", "fanOut", "maxNodes"})


class FirstPicture(NamedTuple):
    node_id: str
    focus: str
    stop: str
    is_newest: bool
    url: str


def first_picture(address: QueryDict) -> FirstPicture | None:
    """For a plain link to a dataset, job, version or run."""
    if not address.keys() <= _PASSED_ON:
        return None
    node_id = str(address["nodeId"])
    with open_history() as history:
        try:
            focus = resolve(history, node_id)
        except LineageError:
            return None
        newest = surroundings(ByTime(history, focus.subject), focus).stop if focus.is_plain else None
    if focus.is_plain and not newest:
        return None
    given = {"fanOut": FAN_OUT, **address.dict(), "nodeId": newest.node_id if newest else node_id}
    # Spelled as URLSearchParams does, or the browser would not see that it has the reply already.
    query = "&".join(f"{name}={quote_plus(str(given[name]), '*', errors='replace')}" for name in sorted(given))
    url = f"{site_url('api/v1/graph')}?{query.replace('~', '%7E')}"
    return FirstPicture(node_id, focus.subject.id, newest.node_id if newest else focus.id, bool(newest), url)


@cache
def modules_of(entry: str) -> list[str]:
    """A module under static/, and all that it imports. The browser would else find them one level a round trip."""
    found = [entry]
    for module in found:
        source = Path(str(finders.find(module))).read_text(encoding="utf-8")
        imported = (normpath(PurePosixPath(module).parent / path) for path in _IMPORT.findall(source))
        found += [path for path in imported if path not in found]
    return found
