"""The ASGI application."""

import gc
import os

import django

from lineage_viewer.handler import PooledHandler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lineage_viewer.settings")
django.setup(set_prefix=False)

# At Python's default of 700, a third of the time to draw 5,000 nodes went to searching live objects for cycles.
gc.set_threshold(400_000)

application = PooledHandler()
