"""Django's development command, on our ASGI server: its own reads a chunked body as empty and decodes %2F."""

import os
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.core.management.commands import runserver
from django.utils import autoreload

from graphapp.management.store import prepare_store
from lineage_viewer.management import serving


class Command(runserver.Command):
    help = "Serve as `serve` does, and restart when the code changes"
    addr: str
    port: str

    def inner_run(self, *args: Any, **options: Any) -> None:
        autoreload.raise_last_exception()
        settings.WHITENOISE_AUTOREFRESH = True
        try:
            with serving.bind(self.addr, int(self.port)) as listener:
                prepare_store()
                serving.serve(listener)
        except CommandError as error:
            self.stderr.write(f"Error: {error}")
            os._exit(1)  # under the reloader this is not the main thread
