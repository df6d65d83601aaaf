"""Which service an id means. The id alone cannot tell a name with a slash, such as @acme/api, from namespace/name."""

from typing import NamedTuple

from graphapp.entities.ids import split_id
from graphapp.events.otlp.span import DEFAULT_NAMESPACE
from graphapp.models import Service
from graphapp.util.ids import Name, name_of


class KnownService(NamedTuple):
    key: int
    namespace: str
    name: str
    states_namespace: bool

    @property
    def spellings(self) -> list[str]:
        """What the first value of its id can be. One in the default namespace may have sent spans in both ways."""
        qualified = [f"{self.namespace}/{self.name}"] if self.states_namespace else []
        return [*qualified, self.name] if self.namespace == DEFAULT_NAMESPACE else qualified


def known_services() -> list[KnownService]:
    """Those that have ever sent spans."""
    return [KnownService(*row) for row in Service.objects.values_list("id", "namespace", "name", "states_namespace")]


def apparent_name(spelling: str) -> Name:
    """With nothing else to go by, the first slash ends the namespace."""
    namespace, _, name = spelling.partition("/")
    return name_of(namespace, name) if namespace and name else name_of(DEFAULT_NAMESPACE, spelling)


class ServiceNames:
    def __init__(self) -> None:
        self._spelt: dict[str, list[Name]] = {}
        self._namespaces: set[str] = set()
        for service in sorted(known_services(), key=lambda one: (one.namespace, one.name)):
            self._namespaces.add(service.namespace)
            for spelling in service.spellings:
                self._spelt.setdefault(spelling, []).append(name_of(service.namespace, service.name))

    def shown(self, entity_id: str) -> tuple[str, str]:
        """A service's namespace, which is empty if its id has none, and its name."""
        spelling = split_id(entity_id)[0]
        meant = self._spelt[spelling][0] if spelling in self._spelt else apparent_name(spelling)
        return "" if meant.name == spelling else meant.namespace, meant.name

    def guarded(self, entity_id: str) -> list[Name]:
        """Every name that the id of a service or instance may stand for.

        A sender must not take an id from another namespace by putting a slash in its own name.
        """
        spelling = split_id(entity_id)[0]
        known, apparent = self._spelt.get(spelling, []), apparent_name(spelling)
        return [*known, apparent] if not known or apparent.namespace in self._namespaces else known
