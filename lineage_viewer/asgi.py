"""The ASGI application."""

import os

import django

from lineage_viewer.garbage import collect_rarely
from lineage_viewer.handler import PooledHandler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lineage_viewer.settings")
django.setup(set_prefix=False)

collect_rarely()

application = PooledHandler()
