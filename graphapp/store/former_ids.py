"""Translate the ids in links that 0.1.0 made. See graphapp.operations.upgrade."""

import re
from itertools import islice

from graphapp.models import Namespace
from graphapp.models.names import FormerId
from graphapp.util.ids import key_of, uuid_text
from graphapp.util.secrets.url_credentials import without_credentials

_KINDS = ("dataset", "job", "datasetField")
_MOST_COLONS = 64
_MOST_MATCHES = 10


def current_version_ids(bounds: tuple[bytes, bytes]) -> list[str]:
    """Of the versions whose id once lay within these bounds."""
    found = FormerId.objects.filter(id__range=bounds).values_list("current", flat=True)[:_MOST_MATCHES]
    return [uuid_text(bytes(current)) for current in found if current]


def id_without_credentials(node_id: str) -> str:
    """Only the store knows where the namespace ends: `dataset:s3://a:b@c` is the version `c` of `b` in `s3://a`."""
    kind, _, rest = node_id.partition(":")
    if kind not in _KINDS or not ("@" in rest or "=" in rest):
        return node_id
    ends = [colon.start() for colon in islice(re.finditer(":", rest), _MOST_COLONS)]
    changed = {end: bare for end in ends if (bare := without_credentials(rest[:end])) != rest[:end]}
    if not changed:
        return node_id
    known = set(Namespace.objects.filter(id__in=map(key_of, changed.values())).values_list("name", flat=True))
    return next((f"{kind}:{bare}{rest[end:]}" for end, bare in changed.items() if bare in known), node_id)
