"""Nothing that someone has written is lost to a stale form, an undone alias or the Hide button."""

from html.parser import HTMLParser

import pytest

from tests.support.answers import dataset_of, get
from tests.support.events import dataset, ingest, run
from tests.support.marquez import call, names

pytestmark = pytest.mark.django_db

TABLE, OTHER = (f"/edit?kind=dataset&namespace=db&name={name}" for name in "tu")
JOB, NAMESPACE = "/edit?kind=job&namespace=etl&name=load", "/namespace?name=db"
JOINED = {"kind": "dataset", "namespace": "db", "name": "t", "otherNamespace": "db", "otherName": "u"}


@pytest.fixture(autouse=True)
def story(db):
    ingest(run("r", "load", 0, 1, ["u"], [dataset("t", columns=["x"])]))


class OpenForm(HTMLParser):
    """An Edit page as a browser holds it."""

    def __init__(self, client, url, reply=None):
        super().__init__()
        self.client, self.url, self.values, self._box = client, url, {}, None
        self.text = (reply or client.get(url)).text
        self.feed(self.text)

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        self._box = given["name"] if tag == "textarea" else None
        if tag == "input" and "name" in given and given.get("type") != "checkbox":
            self.values[given["name"]] = given.get("value", "")

    def handle_data(self, data):
        if self._box:
            self.values[self._box], self._box = data.removeprefix("\n"), None

    def send(self, status=302, **typed):
        sent = {name: value.replace("\n", "\r\n") for name, value in (self.values | typed).items()}
        reply = self.client.post(self.url, sent)
        assert reply.status_code == status
        return OpenForm(self.client, self.url, reply)


def texts(client, url):
    values = OpenForm(client, url).values
    return values["description"], values.get("owners", values.get("owner"))


def test_a_stale_form_leaves_alone_what_it_did_not_change(client):
    for url in (TABLE, JOB):
        stale = OpenForm(client, url)
        OpenForm(client, url).send(description="Theirs\nin two lines", owners="ann")
        stale.send(new_tags="gold")
        assert texts(client, url) == ("Theirs\nin two lines", "ann")
    stale = OpenForm(client, NAMESPACE)
    OpenForm(client, NAMESPACE).send(description="Theirs")
    stale.send(owner="bo")
    assert texts(client, NAMESPACE) == ("Theirs", "bo")


def test_both_peoples_changes_to_the_owners_hold(client):
    OpenForm(client, TABLE).send(owners="ann\nbo\ncy")
    stale = OpenForm(client, TABLE)
    OpenForm(client, TABLE).send(owners="bo\ncy\ndi")
    stale.send(owners="ann\nbo\ned")
    assert texts(client, TABLE) == ("", "bo\ndi\ned")


@pytest.mark.parametrize("url", [TABLE, f"{TABLE}&field=x", JOB, NAMESPACE])
def test_two_descriptions_are_shown_side_by_side_and_the_replaced_one_is_audited(client, url):
    stale, theirs = OpenForm(client, url), "<i>Theirs</i> " + "at length " * 300 + "to the end"
    OpenForm(client, url).send(description=theirs)
    conflict = stale.send(409, description="Mine")
    assert ("&lt;i&gt;Theirs" in conflict.text, conflict.values["description"]) == (True, "Mine")
    assert texts(client, url)[0] == theirs
    conflict.send()
    assert texts(client, url)[0] == "Mine"
    log = client.get("/admin/audit").text
    assert ("Old description: &lt;i&gt;Theirs" in log, "to the end" in log) == (True, True)


def test_saving_after_a_conflict_still_keeps_the_other_persons_other_changes(client):
    stale = OpenForm(client, TABLE)
    OpenForm(client, TABLE).send(description="Theirs", owners="ann")
    conflict = stale.send(409, description="Mine", new_tags="gold", action="hide")
    assert (dataset_of("t")["tags"], names("namespaces/db/datasets")) == ([], ["t", "u"])
    conflict.send()
    assert (texts(client, TABLE), dataset_of("t")["tags"]) == (("Mine", "ann"), ["gold"])


@pytest.mark.parametrize("url", [TABLE, JOB, NAMESPACE])
def test_hide_and_unhide_save_what_was_typed(client, url):
    OpenForm(client, url).send(description="Retired", action="hide")
    assert ("It is hidden" in client.get(url).text, texts(client, url)[0]) == (True, "Retired")
    OpenForm(client, url).send(description="Back", action="unhide")
    assert ("It is hidden" in client.get(url).text, texts(client, url)[0]) == (False, "Back")
    client.post(url, {"action": "hide"})
    assert texts(client, url)[0] == "Back"


@pytest.mark.parametrize(
    ("typed", "while_joined", "afterwards"),
    [
        ({"description": "Both"}, ("Both", "bo"), ("Both", "ann")),
        ({"owners": "cy"}, ("Of u", "cy"), ("Of t", "cy")),
        ({"description": ""}, ("", "bo"), ("", "ann")),
        ({"new_tags": "gold"}, ("Of u", "bo"), ("Of t", "ann")),
    ],
)
def test_undoing_an_alias_gives_each_name_its_notes_back(client, typed, while_joined, afterwards):
    OpenForm(client, TABLE).send(description="Of t", owners="ann")
    OpenForm(client, OTHER).send(description="Of u", owners="bo")
    call("POST", "aliases", JOINED, status=201)
    joined = OpenForm(client, TABLE)
    assert ("Of t" in joined.text, "Of u" in joined.text) == (True, True)
    joined.send(**typed)
    assert texts(client, TABLE) == texts(client, OTHER) == while_joined
    assert client.delete(f"/api/v1/aliases/{get('aliases')['aliases'][0]['id']}").status_code < 300
    assert (texts(client, TABLE), texts(client, OTHER)) == (afterwards, ("Of u", "bo"))
