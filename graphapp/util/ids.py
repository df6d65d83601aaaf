"""Keys and ids. Each is a function of content alone, so every installation agrees on them.

Stored data and users' links depend on these: tests pin them, and they must never change.
"""

import hashlib
import re
import uuid
import zlib
from functools import lru_cache
from typing import NamedTuple

import msgspec

from graphapp.util.secrets.url_credentials import without_credentials

MOST_SEPARATORS = 64  # in a node id, that are tried as the end of a part

_ID_SPACE = uuid.uuid5(uuid.NAMESPACE_URL, "urn:lineage-viewer:ids").bytes
_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_encode = msgspec.json.encode


def content_key(data: bytes) -> int:
    """A signed 64-bit hash: what tables index in place of a name or a text of any length."""
    return int.from_bytes(hashlib.sha256(data).digest()[:8], signed=True)


def key_of(*parts: object) -> int:
    return content_key(_encode(parts))


BareName = tuple[str, str]  # a Name without its key


class Name(NamedTuple):
    """A dataset's or job's identity: as it was sent, but for any credentials in the namespace."""

    namespace: str
    name: str
    key: int


@lru_cache(maxsize=32_768)
def name_of(namespace: str, name: str) -> Name:
    namespace = without_credentials(namespace)
    return Name(namespace, name, key_of(namespace, name))


def id_text(namespace: str, name: str, shared: bool) -> str:
    """What follows the kind in a node id. Where two names would share it, their own colons are percent-encoded."""
    if shared:
        namespace, name = (part.replace("%", "%25").replace(":", "%3A") for part in (namespace, name))
    return f"{namespace}:{name}"


def normal_run_id(run_id: str) -> str:
    return run_id.lower() if _UUID.fullmatch(run_id) else run_id


def run_key(run_id: str) -> int:
    """A lookup key that several run ids may share, so always compare the id as well.

    A UUIDv7 keeps its timestamp in front: new runs then land at the end of the index, not all over it.
    """
    if run_id[14:15] == "7" and _UUID.fullmatch(run_id):
        milliseconds = int(run_id[:8] + run_id[9:13], 16) % 2**43
        return milliseconds << 20 | zlib.crc32(run_id.encode()) % 2**20
    return content_key(run_id.encode())


def uuid_of(*parts: object) -> bytes:
    """The UUIDv5 of the parts as a JSON array. uuid.uuid5 gives the same in three times as long."""
    digest = bytearray(hashlib.sha1(_ID_SPACE + _encode(parts), usedforsecurity=False).digest()[:16])
    digest[6] = digest[6] & 0x0F | 0x50
    digest[8] = digest[8] & 0x3F | 0x80
    return bytes(digest)


def uuid_text(value: bytes) -> str:
    return f"{value[:4].hex()}-{value[4:12].hex('-', 2)}{value[12:].hex()}"


def uuid_bytes(text: str) -> bytes:
    return bytes.fromhex(text.replace("-", ""))


def written_version_id(name: Name, run_id: str, stream_label: str | None = None) -> bytes:
    if stream_label is None:
        return uuid_of(name.namespace, name.name, "run", run_id)
    return uuid_of(name.namespace, name.name, "run", run_id, stream_label)


def labelled_version_id(name: Name, label: str) -> bytes:
    return uuid_of(name.namespace, name.name, "label", label)


def dropped_version_id(name: Name, time: int) -> bytes:
    return uuid_of(name.namespace, name.name, "drop", time)


def initial_version_id(name: Name) -> bytes:
    return uuid_of(name.namespace, name.name)


def job_version_id(job: Name, inputs: list[BareName], outputs: list[BareName], *code_keys: int | None) -> bytes:
    return uuid_of(job.namespace, job.name, "job", sorted(inputs), sorted(outputs), code_keys)
