"""The ASGI application."""

import os

import django

from lineage_viewer.handler import PooledHandler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lineage_viewer.settings")
django.setup(set_prefix=False)

application = PooledHandler()
