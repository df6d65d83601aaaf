"""A mail server and a webhook on loopback, which keep what they are sent."""

import json
from contextlib import contextmanager
from email import message_from_bytes, policy
from types import SimpleNamespace

import requests
from aiosmtpd.controller import Controller

from tests.support.fake_servers import serving
from tests.support.programs import PATIENCE_SECONDS, free_port


@contextmanager
def mail_server():
    """Yields its Apprise `url`, and its `messages`."""
    messages = []

    async def handle_data(server, session, envelope):
        messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    server = Controller(SimpleNamespace(handle_DATA=handle_data), hostname="127.0.0.1", port=free_port())
    server.start()
    try:
        url = f"mailto://127.0.0.1:{server.port}?from=lineage@example.com&to=oncall@example.com&mode=insecure"
        yield SimpleNamespace(url=url, messages=messages)
    finally:
        server.stop()


@contextmanager
def webhook():
    """Yields its `url`, and the `messages` that it accepted. Set `status` to refuse them."""
    hook = SimpleNamespace(messages=[], status=200)

    def answer(request):
        if hook.status == 200:
            hook.messages.append(json.loads(request.body))
        return hook.status, {}, {}

    with serving(answer) as url:
        hook.url = f"{url}/hooks/s3cr3t-path"
        yield hook


def add_alert_route(server, destination):
    """Fill in a real server's form, for a route that sends at once."""
    with requests.Session() as session:
        session.get(f"{server.url}/admin/alerts", timeout=PATIENCE_SECONDS)
        form = {"action": "save", "name": "on call", "destination": destination, "wait_seconds": 0}
        form["csrfmiddlewaretoken"] = session.cookies["csrftoken"]
        session.post(f"{server.url}/admin/alerts", form, timeout=PATIENCE_SECONDS).raise_for_status()
