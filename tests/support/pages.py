"""Read a served page as a user would: its text, links and table rows."""

from html.parser import HTMLParser

from django.db import connection
from django.test.utils import CaptureQueriesContext

HOSTILE = '<img src=x onerror="alert(1)"> a"]; b/#@%+\n=1+1 数据'


class Page(HTMLParser):
    """`links` holds (text, address) pairs, and `names` the first text of each row's heading. Only <main> is read."""

    def __init__(self, client, url, status=200, **parameters):
        super().__init__()
        response = client.get(url, parameters or None)
        assert response.status_code == status, response.content
        self.links, self.names, self.tags, self.raw_events, self._texts = [], [], set(), [], []
        self._href, self._in_row_heading = None, False
        self.feed(response.content.decode().replace("<wbr>", "").partition("<main")[2].partition("</main>")[0])
        self.text = " ".join(" ".join(self._texts).split())

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self.tags.add(tag)
        self._href = attributes.get("href", self._href)
        self._in_row_heading |= attributes.get("scope") == "row"
        if "data-raw-event" in attributes:
            self.raw_events.append(attributes["data-raw-event"])

    def handle_data(self, data):
        if not data.strip():
            return
        self._texts.append(data)
        if self._href:
            self.links.append((data.strip(), self._href))
        if self._in_row_heading:
            self.names.append(data)
        self._href, self._in_row_heading = None, False

    def link(self, text):
        return next((href for label, href in self.links if label == text), None)


def walk(client, url, direction="Next", **parameters):
    """Each page from this one on, with its address."""
    pages = [(url, Page(client, url, **parameters))]
    while url := pages[-1][1].link(direction):
        pages.append((url, Page(client, url)))
    return pages


def queries_of(client, url):
    client.get("/api/v1/incidents")  # the first to ask about health after new events works them in for all
    with CaptureQueriesContext(connection) as captured:
        assert client.get(url).status_code == 200
    return [query["sql"] for query in captured]


DURATIONS = {
    0: "0 ms",
    4_250: "4.2 s",
    5_000: "5 s",
    59_999: "59 s",
    185_000: "3 min 5 s",
    7_200_000: "2 h",
    273_600_000: "3 d 4 h",
}
