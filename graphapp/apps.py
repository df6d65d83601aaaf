from django.apps import AppConfig
from django.db.backends.signals import connection_created


class GraphAppConfig(AppConfig):
    name = "graphapp"

    def ready(self) -> None:
        from graphapp.access import veil

        connection_created.connect(veil.install)
