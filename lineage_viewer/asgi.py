"""The ASGI application."""

import os

import django
from django.conf import settings

from lineage_viewer.config.garbage_collection import collect_rarely

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lineage_viewer.settings")
django.setup(set_prefix=False)

# Another server does not say which address it listens on, so assume the worst.
settings.LINEAGE_AUTH = settings.LINEAGE_AUTH or "required"

collect_rarely()

# These need the models.
from graphapp.ingest.receiving import spool_import  # noqa: E402
from lineage_viewer.server.handler import Message, PooledHandler, Receive, Send  # noqa: E402

_handler = PooledHandler()


async def application(scope: Message, receive: Receive, send: Send) -> None:
    spool_import.ensure_running()  # not on import, since no thread survives a server's fork
    await _handler(scope, receive, send)
