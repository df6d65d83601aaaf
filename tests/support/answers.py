"""Ask the API, and read its graphs in short names: `a@r1` is the version of `a` that run `r1` made."""

from urllib.parse import quote

from django.test import Client

from tests.support.events import at

# A new client would load the middleware again, which costs more than most requests.
_CLIENT = Client(HTTP_HOST="localhost")


def get(path, status=200, **params):
    response = _CLIENT.get(f"/api/v1/{path}", params)
    assert response.status_code == status, response.content
    return response.json() if response.content else None


def route(kind, name, namespace):
    return f"namespaces/{quote(namespace, safe='')}/{kind}/{quote(name, safe='')}"


def dataset_of(name, namespace="db"):
    return get(route("datasets", name, namespace))


def job_of(name, namespace="etl"):
    return get(route("jobs", name, namespace))


def run_of(run_id):
    return get(f"jobs/runs/{quote(run_id, safe='')}")


def versions_of(name, namespace="db"):
    """Oldest first."""
    return get(f"{route('datasets', name, namespace)}/versions", limit=1000)["versions"][::-1]


def _version_name(data, dated):
    maker = data["createdByRun"]["id"] if data["createdByRun"] else None
    label = f"#{data['label']}" if data["label"] else ""
    return f"{data['name']}@{maker or ('' if dated else 'initial')}{label}"


def version_names(name, namespace="db"):
    return [
        _version_name(version, not version["createdAt"].startswith("1970") or version["label"])
        for version in versions_of(name, namespace)
    ]


def version_id(name, position=-1, namespace="db"):
    return f"dataset:{namespace}:{name}@{versions_of(name, namespace)[position]['version']}"


class Graph:
    """The reply of GET /lineage. `minute`, `start` and `end` are as in tests.support.events.at."""

    def __init__(self, node_id, direction="both", *, minute=None, start=None, end=None, **params):
        times = {"at": minute, "from": start, "to": end}
        params |= {key: at(value) for key, value in times.items() if value is not None}
        reply = get("lineage", nodeId=node_id, **({"direction": direction} if direction else {}), **params)
        self.truncated = reply["truncated"]
        names = {node["id"]: self._name(node) for node in reply["graph"]}
        self.nodes = {names[node["id"]]: node for node in reply["graph"]}
        assert len(self.nodes) == len(reply["graph"])
        self.edges = {
            (names[edge["origin"]], names[edge["destination"]]): edge
            for node in reply["graph"]
            for edge in node["outEdges"]
        }

    @staticmethod
    def _name(node):
        data = node["data"]
        if node["type"] == "RUN":
            return data["id"]
        if "createdByRun" in data:
            return _version_name(data, data["versionCreatedAt"] or data["label"])
        return data["name"]

    def inputs(self, name):
        return {origin for origin, destination in self.edges if destination == name}

    def outputs(self, name):
        return {destination for origin, destination in self.edges if origin == name}

    def data(self, name):
        return self.nodes[name]["data"]

    def reads(self, name):
        """Each input of a run, with how it is known."""
        edges = {origin: self.edges[origin, name] for origin in self.inputs(name)}
        return {origin: (edge["provenance"], edge["confidence"]) for origin, edge in edges.items()}


def reads_of(run_id, **params):
    return Graph(f"run:{run_id}", depth=0, **params).reads(run_id)
