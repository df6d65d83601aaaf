"""Real producers, which `make test-producers` installs, post to a real server while the checker follows along."""

import gzip
import json
import os
import socket
import sys
from pathlib import Path

import pytest

from tests.producers.checker import Checker
from tests.support.programs import wait_until
from tests.support.receivers import add_alert_route, mail_server, webhook
from tests.support.server import FIXTURES, ROOT

HOME = Path(os.environ.get("PRODUCERS_HOME", ROOT / ".producers")).absolute()


def pytest_ignore_collect(collection_path):
    return None if "PRODUCERS_HOME" in os.environ else True


class LiveCheck:
    def __init__(self, server, folder):
        self.server, self.folder, self.home = server, folder, HOME
        self.pipelines = ROOT / "tests" / "producers" / "pipelines"

    def start(self, truth):
        self.truth = truth
        self.checker = Checker(self._get, truth.as_json())

    def note_rows(self, *arguments):
        """Write down what the rows hold, and compare the server's answers with it."""
        asked = len(self.truth.questions)
        held = self.truth.note_rows(*arguments)
        for question in self.truth.questions[asked:]:
            self.checker.check(question)
        return held

    def note_cause(self, *arguments):
        self.truth.note_cause(*arguments)
        self.checker.check(self.truth.questions[-1])

    def incident(self):
        """The only one that there has been, in full."""
        (found,) = self._get("incidents")["incidents"]
        return self._get(f"incidents/{found['id']}")

    def keep_recording(self, name):
        """With RECORD=1, it becomes the fixture that `make test` checks."""
        if not os.environ.get("RECORD"):
            return
        recording = json.dumps(self.truth.as_json()) + "\n" + self.server.cli("export").stdout
        paths = {self.folder: "/pipeline", self.home: "/opt", self.pipelines: "/pipelines", sys.base_prefix: "/usr"}
        for local, neutral in paths.items():
            recording = recording.replace(str(local), neutral)
        recording = recording.replace(f'"{socket.gethostname()}"', '"localhost"')
        (FIXTURES / "producers" / f"{name}.jsonl.gz").write_bytes(gzip.compress(recording.encode(), mtime=0))

    def _get(self, path, **parameters):
        reply = self.server.get(f"/api/v1/{path}", params=parameters)
        assert reply.status_code == 200, reply.text
        return reply.json()


@pytest.fixture
def live(server, tmp_path):
    return LiveCheck(server, tmp_path)


@pytest.fixture
def expect_alerts(server):
    """`expect_alerts("opened")` waits until a mail server and a webhook have each had that, and nothing else."""
    with mail_server() as mail, webhook() as hook:
        for receiver in (mail, hook):
            add_alert_route(server, receiver.url)

        def expect(*events):
            wait_until(lambda: min(len(mail.messages), len(hook.messages)) >= len(events), "the alerts have come")
            assert [message["event"] for message in hook.messages] == list(events)
            subjects = [message["Subject"].partition(":")[0] for message in mail.messages]
            assert subjects == [{"opened": "Incident", "resolved": "Resolved"}[event] for event in events]

        yield expect
