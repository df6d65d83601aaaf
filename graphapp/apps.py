from django.apps import AppConfig
from django.db.backends.signals import connection_created


class GraphAppConfig(AppConfig):
    name = "graphapp"

    def ready(self) -> None:
        from graphapp.access import deadline
        from graphapp.models.db import sqlite_write_queue
        from graphapp.store.security import row_security

        connection_created.connect(deadline.install)
        connection_created.connect(row_security.install)
        connection_created.connect(sqlite_write_queue.install)
