"""The text forms that a file of events can take, and short ways to read one."""

import io
import json

from tests.support.core import Limits, Record, Skipped, Unreadable, read_stream

PREFIX = "INFO:openlineage.client.transport.console:"
LIMITS = Limits()
FORMS = {
    "lines": lambda texts: "\n".join(texts),
    "joined": lambda texts: "".join(texts),
    "array": lambda texts: f"[{','.join(texts)}]",
    "array on lines": lambda texts: "[\n" + ",\n".join(texts) + "\n]\n",
    "wrapper": lambda texts: f'{{"events": [{", ".join(texts)}], "totalCount": {len(texts)}}}',
    "wrapper, count first": lambda texts: f'{{"totalCount": 1, "page": {{"n": [1]}},\n"events":\n[{",".join(texts)}]}}',
    "log": lambda texts: "[08:00:00] up {\n" + "".join(f"{PREFIX}{text} (sent)\nINFO done }}\n" for text in texts),
    "json log": lambda texts: "\n".join(json.dumps({"level": "INFO", "message": f"sent {text}"}) for text in texts),
    "json log of objects": lambda texts: "\n".join(f'{{"severity": "INFO", "event": {text}}}' for text in texts),
}


def event(number, **extra):
    parent = {"run": {"runId": "p"}, "job": {"namespace": "n", "name": "p"}, "_producer": "openlineage"}
    return {
        "eventTime": "2026-05-04T08:00:00Z",
        "run": {"runId": f"r{number}", "facets": {"parent": parent}},
        "job": {"namespace": "n", "name": 'a "}] \\'},
        "inputs": [{"namespace": "n", "name": "t"}],
        **extra,
    }


def text(number, indent=None, **extra):
    return json.dumps(event(number, **extra), indent=indent)


class Trickle:
    """An unseekable stream that gives at most `size` bytes a read."""

    def __init__(self, data, size=1 << 30):
        self.stream, self.size = io.BytesIO(data), size

    def read(self, size):
        return self.stream.read(min(size, self.size))


def read(data, limits=LIMITS, **options):
    return list(read_stream(Trickle(data.encode() if isinstance(data, str) else data), "f", limits, **options))


def summary(items):
    """A run id for each record and "!" for each unreadable one."""
    kept = [item for item in items if not isinstance(item, Skipped)]
    return [json.loads(item.data)["run"]["runId"] if isinstance(item, Record) else "!" for item in kept]


def reasons(items):
    return [(item.place, item.reason) for item in items if isinstance(item, Unreadable)]
