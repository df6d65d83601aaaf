from django.apps import AppConfig
from django.db.backends.signals import connection_created


class GraphAppConfig(AppConfig):
    name = "graphapp"

    def ready(self) -> None:
        from graphapp.access import deadline, veil
        from graphapp.models import turnstile

        connection_created.connect(deadline.install)
        connection_created.connect(veil.install)
        connection_created.connect(turnstile.install)
