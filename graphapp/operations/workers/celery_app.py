"""The Celery application. With no broker set, its messages are files in the data folder."""

import os
import ssl
from typing import Any

from celery import Celery
from celery.signals import setup_logging
from django.conf import settings

# Celery lets these override its configuration, and on a machine that runs Airflow they name another system's queue.
for _name in ("CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL", "CELERY_RESULT_BACKEND"):
    os.environ.pop(_name, None)
# Django's system checks would import every view into the worker.
os.environ["CELERY_SKIP_CHECKS"] = "1"

app = Celery("lineage_viewer", include=["graphapp.tasks"])
app.conf.update(
    task_default_queue="lineage-viewer",
    task_ignore_result=True,  # progress and results are in the database
    # A request waits on publishing, so a dead broker must fail it quickly.
    task_publish_retry_policy={"max_retries": 1, "interval_start": 0},
    broker_connection_timeout=1,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    worker_enable_remote_control=False,
    worker_redirect_stdouts=False,
)
if settings.LINEAGE_BROKER_URL:
    app.conf.update(broker_url=settings.LINEAGE_BROKER_URL, broker_transport_options={"socket_connect_timeout": 1})
    if settings.LINEAGE_BROKER_URL.startswith("amqps:"):
        # kombu checks no certificate by default. It puts the URL's host in place of None.
        app.conf.broker_use_ssl = {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": None}
else:
    _queue = settings.DATA_DIR / "queue"
    app.conf.update(
        broker_url="filesystem://localhost",  # kombu warns when there is no host
        broker_transport="graphapp.operations.workers.file_broker:Transport",
        broker_transport_options={
            "data_folder_in": str(_queue),
            "polling_interval": 0.1,
        },
    )


@setup_logging.connect
def _keep_our_logging(**signal: Any) -> None:
    """While this has a receiver, Celery sets no level and adds no handler, which would not redact."""
