"""The yardstick for single posts: a DRF view that commits one row a request, and nothing else.

It has our web server, thread pool and database settings, and none of our middleware.
"""

import os
import time

import django
import uvicorn
from django.conf import settings

os.environ["DJANGO_SETTINGS_MODULE"] = "lineage_viewer.settings"
settings.MIDDLEWARE, settings.ROOT_URLCONF, settings.REST_FRAMEWORK = [], __name__, {"UNAUTHENTICATED_USER": None}
if settings.DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    settings.DATABASES["default"]["OPTIONS"]["timeout"] = 60  # it may wait where we would have to refuse
django.setup()

from django.db.backends.signals import connection_created
from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphapp.models import Block
from graphapp.models.db import sqlite_write_queue
from lineage_viewer.config.garbage_collection import collect_rarely
from lineage_viewer.management.serving import bind
from lineage_viewer.server.handler import PooledHandler


class Bare(APIView):
    authentication_classes = permission_classes = ()

    def post(self, request: Request) -> Response:
        body = request.body
        Block.objects.create(received_at=time.time_ns() // 1000, sender=request.data["producer"], data=body)
        return Response(status=201)


urlpatterns = [path("api/v1/lineage", Bare.as_view())]

if __name__ == "__main__":
    collect_rarely()
    connection_created.disconnect(sqlite_write_queue.install)  # ours, and no part of a bare view
    listener = bind("127.0.0.1", 0)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(PooledHandler(), lifespan="off", log_config=None, access_log=False)).run([listener])
