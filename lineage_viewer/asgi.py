"""The ASGI application."""

import os

import django
from django.conf import settings

from lineage_viewer.garbage import collect_rarely
from lineage_viewer.handler import PooledHandler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lineage_viewer.settings")
django.setup(set_prefix=False)

# Another server does not say which address it listens on, so assume the worst.
settings.LINEAGE_AUTH = settings.LINEAGE_AUTH or "required"

collect_rarely()

application = PooledHandler()
