"""Hand a message to a destination: a service that Apprise knows, or else a JSON webhook.

A destination is a secret, so no error from here quotes it. The libraries are slow to import, and only this needs them.
"""

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from graphapp.operations.alerts.messages import Message

if TYPE_CHECKING:
    from apprise import NotifyBase

TIMEOUT_SECONDS = 20
_WEBHOOK = "JSON webhook"


class NotDelivered(Exception):
    pass


def _service(destination: str) -> "NotifyBase | None":
    from apprise import Apprise, AppriseAsset

    return Apprise.instantiate(destination, asset=AppriseAsset(app_id="Lineage Viewer", app_desc="Lineage Viewer"))


def kind_of(destination: str) -> str | None:
    """What to call it, such as Slack. None if nothing can send to it."""
    if service := _service(destination):
        return str(service.service_name)
    try:
        parts = urlsplit(destination)
        return _WEBHOOK if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 else None
    except ValueError:
        return None


def send(destination: str, message: Message, key: str) -> None:
    """`key` is the same each time that this message is tried. Raises NotDelivered."""
    if service := _service(destination):
        _notify(service, message)
    else:
        _post(destination, message, key)


def _notify(service: "NotifyBase", message: Message) -> None:
    from apprise import Apprise, NotifyFormat, NotifyType
    from apprise.plugins.pagerduty import NotifyPagerDuty, PagerDutyAction

    if isinstance(service, NotifyPagerDuty) and message.incident:  # or the all clear would page someone
        service.action, service.dedup = PagerDutyAction.MAP, message.incident["id"]
    tone = {"opened": NotifyType.FAILURE, "resolved": NotifyType.SUCCESS, "test": NotifyType.INFO}[message.event]
    with Apprise(service).notify(message.body, message.title, tone, NotifyFormat.TEXT, timeout=TIMEOUT_SECONDS) as sent:
        if not sent:
            what = "did not answer in time" if sent.timeout_count else "could not be reached, or refused the message"
            raise NotDelivered(f"{service.service_name} {what}.")


def _post(url: str, message: Message, key: str) -> None:
    import requests

    body = {"id": key, "event": message.event, "text": f"{message.title}\n{message.body}", "incident": message.incident}
    try:
        # A redirect would turn it into a GET, which any page answers with 200.
        with requests.post(
            url,
            json=body,
            headers={"Idempotency-Key": key},
            timeout=TIMEOUT_SECONDS,
            allow_redirects=False,
            stream=True,
        ) as reply:
            status = reply.status_code
    except requests.Timeout:
        raise NotDelivered("The webhook did not answer in time.") from None
    except requests.exceptions.SSLError:
        raise NotDelivered("The webhook's certificate was not accepted.") from None
    except (requests.RequestException, ValueError):
        raise NotDelivered("The webhook could not be reached.") from None
    if not 200 <= status < 300:
        raise NotDelivered(f"The webhook answered with the status {status}.")
