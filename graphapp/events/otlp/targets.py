"""What a span says of the service, table or topic at its other end, in old and new semantic conventions."""

from typing import Any

from msgspec import Struct

from graphapp.events.otlp.statements import first_word, sole_table

_PEER_KEYS = ("service.peer.name", "peer.service", "db.namespace", "db.name", "server.address")
_WRITING_OPERATIONS = frozenset(
    {"INSERT", "UPDATE", "DELETE", "MERGE", "UPSERT", "REPLACE", "TRUNCATE", "CREATE", "ALTER", "DROP", "LOAD"}
)
_SENDING_OPERATIONS = frozenset({"send", "publish"})
_RECEIVING_OPERATIONS = frozenset({"receive", "process", "deliver", "poll"})


class Target(Struct, frozen=True, omit_defaults=True):
    """A part that the span lacks is empty."""

    peer: str = ""
    peer_namespace: str = ""
    peer_service: str = ""
    is_database: bool = False
    system: str = ""
    # The rest is set only with `collection`, which is a table or a topic.
    collection: str = ""
    database: str = ""
    host: str = ""
    port: str = ""
    writes: bool = False


def _first(attributes: dict[str, Any], *keys: str) -> str:
    for key in keys:
        if (value := attributes.get(key)) and isinstance(value, str | int):
            return str(value)
    return ""


def target_of(attributes: dict[str, Any], span_name: str, kind: str) -> Target:
    if kind == "server":
        return Target()
    system = _first(attributes, "db.system.name", "db.system")
    database = _first(attributes, "db.namespace", "db.name")
    collection, writes = _table(attributes, span_name)
    is_database = bool(system or database or collection)
    if not is_database:
        system = _first(attributes, "messaging.system")
        collection, writes = _topic(attributes, kind)
    calls = kind == "client"
    return Target(
        peer=_first(attributes, *_PEER_KEYS) if calls else "",
        peer_namespace=_first(attributes, "service.peer.namespace") if calls else "",
        peer_service=_first(attributes, *_PEER_KEYS[:2]) if calls else "",
        is_database=is_database,
        system=system,
        collection=collection,
        database=collection and database,
        host=collection and _first(attributes, "server.address", "net.peer.name"),
        port=collection and _first(attributes, "server.port", "net.peer.port"),
        writes=bool(collection) and writes,
    )


def _table(attributes: dict[str, Any], span_name: str) -> tuple[str, bool]:
    statement = _first(attributes, "db.query.text", "db.statement")
    table = _first(attributes, "db.collection.name", "db.sql.table")
    if not table:
        return sole_table(statement) if statement else ("", False)
    operation = _first(attributes, "db.operation.name", "db.operation").upper().removeprefix("BATCH ")
    if not operation and statement and (named := sole_table(statement))[0]:
        return table, named[1]
    return table, first_word(operation or statement or span_name) in _WRITING_OPERATIONS


def _topic(attributes: dict[str, Any], kind: str) -> tuple[str, bool]:
    topic = _first(attributes, "messaging.destination.name", "messaging.destination")
    if not topic or kind in ("producer", "consumer"):
        return topic, kind == "producer"
    operation = _first(attributes, "messaging.operation.type", "messaging.operation", "messaging.operation.name")
    moves_data = operation in _SENDING_OPERATIONS or operation in _RECEIVING_OPERATIONS
    return topic if moves_data else "", operation in _SENDING_OPERATIONS
