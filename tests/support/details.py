"""Open the panel and the pages of one dataset, job or run, and read their lists."""

import re
from html import unescape
from types import SimpleNamespace
from urllib.parse import urlencode

from graphapp.store.datasets.versions import page_of_versions
from tests.support.core import open_history, resolve
from tests.support.pages import Page


class Details(Page):
    """Also reads a fragment. `rows` holds the text of each table row, and `tabs` that of each tab."""

    def __init__(self, client, url, status=200):
        response = client.get(url)
        super().__init__(SimpleNamespace(get=lambda *_: response), url, status)
        self.html = response.content.decode().replace("<wbr>", "")
        if "<main" not in self.html:
            self.feed(self.html)
            self.text = plain(re.sub(r"<template.*?</template>", "", self.html))
        bodies = "".join(re.findall(r"<tbody>.*?</tbody>", self.html, re.DOTALL))
        self.rows = [plain(row) for row in re.findall(r"<tr.*?</tr>", bodies, re.DOTALL)]
        self.tabs = [plain(tab) for tab in re.findall(r'<button [^>]*role="tab".*?</button>', self.html, re.DOTALL)]
        self.facet_urls = [unescape(url) for url in re.findall(r'data-fold-url="([^"]*)"', self.html)]


def plain(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def site_url(path, **parameters):
    given = {name: value for name, value in parameters.items() if value not in (None, "")}
    return f"/{path}?{urlencode(given)}"


def panel(client, node_id, status=200, **parameters):
    return Details(client, site_url("panel", nodeId=node_id, **parameters), status)


def findings(client, node_id, **parameters):
    """Its text is the count of changes, the count of affected versions, and any notice of staleness."""
    return Details(client, site_url("panel/findings", nodeId=node_id, **parameters))


def page(client, node_id, status=200, **parameters):
    return Details(client, site_url(node_id.partition(":")[0], nodeId=node_id, **parameters), status)


def versions(node_id):
    """Oldest first."""
    with open_history() as history:
        return page_of_versions(history, resolve(history, node_id).dataset, 1000, 0)[0][::-1]


def run_ids(events, job_ending):
    return list(dict.fromkeys(f"run:{e['run']['runId']}" for e in events if e["job"]["name"].endswith(job_ending)))


def typed(name, **types):
    fields = [{"name": column, "type": kind} for column, kind in types.items()]
    return {"namespace": "db", "name": name, "facets": {"schema": {"fields": fields}}}


def checked(name, **outcomes):
    assertions = [{"assertion": test, "success": success} for test, success in outcomes.items()]
    return {"namespace": "db", "name": name, "facets": {"dataQualityAssertions": {"assertions": assertions}}}
