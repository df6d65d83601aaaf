"""Which known dataset a span means, by OpenLineage's naming and on the parts that the span has."""

import re
from collections import defaultdict
from typing import NamedTuple

from django.utils.functional import cached_property

from graphapp.access.caller import Role
from graphapp.entities.span_sources import SpanSources
from graphapp.events.otlp.targets import Target
from graphapp.models import Dataset, Namespace
from graphapp.store.history import History

_SYSTEMS = {"postgres": "postgres", "postgresql": "postgres", "mysql": "mysql", "mariadb": "mysql", "kafka": "kafka"}
_SYSTEMS |= {"redshift": "redshift", "aws.redshift": "redshift"}
_DEFAULT_PORTS = {"postgres": "5432", "mysql": "3306", "kafka": "9092", "redshift": "5439"}
# OpenLineage names a Redshift cluster `{cluster}.{region}`, which is part of its host's name.
_REDSHIFT_HOST = re.compile(r"([^.]+)\.[^.]+\.([^.]+)\.redshift(?:-serverless)?\.amazonaws\.com")
_ADDRESS = re.compile(r"\[?(.*?)\]?(?::([0-9]+))?", re.DOTALL)


class _Server(NamedTuple):
    namespace_key: int
    system: str
    addresses: list[tuple[str, str]]  # host and port; a Kafka namespace may list several brokers

    def fits(self, target: Target) -> bool:
        if (self.system == "kafka") == target.is_database:
            return False
        system, called = _SYSTEMS.get(target.system.lower()), target.host.lower()
        if cluster := _REDSHIFT_HOST.fullmatch(called):
            system, called = "redshift", ".".join(cluster.groups())  # also through a PostgreSQL driver
        if target.system and system != self.system:
            return False
        return any(called in ("", host) and target.port in ("", port) for host, port in self.addresses)


class KnownData:
    """It knows only the names that the caller may read, so a hidden one neither matches nor makes a match doubtful."""

    def __init__(self, history: History, sources: SpanSources) -> None:
        self._history = history
        self._sources = sources
        self._matches: dict[Target, int | None] = {}
        self._names: dict[int, dict[str, list[tuple[int, str]]]] = {}

    def shapes_by_dataset(self, since: int) -> dict[int, list[int]]:
        """By the key of a linked dataset, the shapes that mean it and may have spans from this time on."""
        shapes = defaultdict(list)
        for key in self._sources.shapes_naming_data(since):
            if (dataset := self._dataset_of(self._sources.shapes[key].target)) is not None:
                shapes[dataset].append(key)
        return shapes

    def _dataset_of(self, target: Target) -> int | None:
        """The key of the linked dataset, if exactly one matches."""
        if target not in self._matches:
            names = [
                key
                for server in self._servers
                if server.fits(target)
                for key, name in self._by_last_part(server).get(target.collection.rpartition(".")[2], ())
                if _is_named(name, server.system, target)
            ]
            datasets = {dataset.key for dataset in self._history.datasets(names).values()}
            self._matches[target] = datasets.pop() if len(datasets) == 1 else None
        return self._matches[target]

    @cached_property
    def _servers(self) -> list[_Server]:
        servers = []
        for key, namespace in Namespace.objects.filter(name__contains="://").values_list("id", "name"):
            scheme, _, rest = namespace.lower().partition("://")
            if system := _SYSTEMS.get(scheme):
                parts = (_ADDRESS.fullmatch(address) for address in rest.partition("/")[0].split(","))
                addresses = [(part[1], part[2] or _DEFAULT_PORTS[system]) for part in parts if part]
                servers.append(_Server(key, system, addresses))
        return servers

    def _by_last_part(self, server: _Server) -> dict[str, list[tuple[int, str]]]:
        if server.namespace_key not in self._names:
            names = self._names[server.namespace_key] = defaultdict(list)
            datasets = Dataset.objects.filter(namespace_key=server.namespace_key)
            for key, namespace, name in datasets.values_list("id", "namespace", "name"):
                if self._sources.caller.may(Role.READ, namespace, name):
                    names[name.rpartition(".")[2]].append((key, name))
        return self._names[server.namespace_key]


def _is_named(name: str, system: str, target: Target) -> bool:
    if system == "kafka":
        return name == target.collection
    # PostgreSQL's `db.namespace` is the database, with the schema after a `|` where the client knows it.
    database, _, schema = target.database.partition("|")
    expected = [database, schema if "," not in schema else "", ""] if system != "mysql" else [database, ""]
    stated = target.collection.split(".")
    expected[-len(stated) :] = stated
    parts = name.split(".")
    if len(parts) < len(expected):
        return False
    # A database's own name may hold dots.
    whole = len(parts) - len(expected) + 1
    parts = [".".join(parts[:whole]), *parts[whole:]]
    return all(part in ("", actual) for part, actual in zip(expected, parts, strict=True))
