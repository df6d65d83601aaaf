"""A server on loopback that answers as a test says, and a Marquez made of one."""

import json
import threading
from contextlib import contextmanager
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random
from urllib.parse import parse_qsl, urlsplit


@contextmanager
def serving(answer):
    """Yields the URL. `answer(request)` gives (status, JSON, headers), or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if reply := answer(self):
                status, document, headers = reply
                body = json.dumps(document).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Marquez:
    """GET /api/v1/events/lineage with its quirks.

    It sorts by time alone, so ties come in another order each time. It lists run events only, with nulls for what they
    lack, and then counts every kind in a second query. Its range defaults to 1970 to 2030.
    """

    def __init__(self):
        self.events = []
        self.listed = 0
        self.token = None
        self.largest_page = None  # Marquez has none, but a gateway before it may
        self.interrupt = lambda query: False  # a reply to give instead, or None to hang up
        self.between_queries = lambda page: None
        self._random = Random(5)

    def __call__(self, request):
        query = dict(parse_qsl(urlsplit(request.path).query))
        if urlsplit(request.path).path != "/api/v1/events/lineage":
            return 404, {"code": 404, "message": "HTTP 404 Not Found"}, {}
        sent = request.headers.get("Authorization")
        if self.token and sent != f"Bearer {self.token}":
            return 401, {"message": f"{sent} is not valid"}, {}
        if (reply := self.interrupt(query)) is not False:
            return reply
        runs = [event for event in self._in_range(query) if "run" in event]
        self._random.shuffle(runs)
        runs.sort(key=_time, reverse=query.get("sortDirection", "desc") == "desc")
        page = runs[int(query.get("offset", 0)) :][: int(query.get("limit", 100))][: self.largest_page]
        self.listed += len(page)
        self.between_queries(page)
        return 200, {"events": list(map(_with_nulls, page)), "totalCount": len(self._in_range(query))}, {}

    def _in_range(self, query):
        after = datetime.fromisoformat(query.get("after", "1970-01-01T00:00:00Z"))
        before = datetime.fromisoformat(query.get("before", "2030-01-01T00:00:00Z"))
        return [event for event in self.events if after <= _time(event) < before]


def _time(event):
    return datetime.fromisoformat(event["eventTime"])


def _with_nulls(event):
    def padded(holder, *facets):
        return {**holder, "facets": dict.fromkeys(facets) | holder["facets"] if holder.get("facets") else None}

    def datasets(side):
        known = (
            "documentation",
            "schema",
            "dataSource",
            "description",
            "lifecycleStateChange",
            "columnLineage",
            "symlinks",
        )
        return [{"inputFacets": None, "outputFacets": None, **padded(item, *known)} for item in event.get(side, ())]

    return {
        "eventType": None,
        "schemaURL": None,
        **event,
        "run": padded(event["run"], "nominalTime", "parent"),
        "job": padded(event["job"], "documentation", "sourceCodeLocation", "sql", "jobType"),
        "inputs": datasets("inputs") or None,
        "outputs": datasets("outputs") or None,
    }
