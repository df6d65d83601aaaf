"""Says how to install an extra that a command needs."""

from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError

from lineage_viewer.config import environment


def require_extra(module: str, purpose: str, extra: str) -> None:
    try:
        environment.require_extra(module, purpose, extra)
    except ImproperlyConfigured as error:
        raise CommandError(str(error)) from None
