"""The uploads that one worker process is importing.

The database, not the broker, knows what is left to do. So each worker looks there for free parts, which is how an
upload spreads over the workers, and how it outlives a killed worker or a broker that lost its messages.
"""

import logging
import threading
import time
import uuid

from django.db import DatabaseError, InterfaceError, OperationalError, connection

from graphapp.ingest.uploads import parts
from graphapp.ingest.uploads.importing import fail_upload, import_upload

logger = logging.getLogger(__name__)
LOOK_SECONDS = 1
MOST_UPLOADS = 4


class Crew:
    """It takes one part of an upload at a time, since threads of one process would only slow each other."""

    def __init__(self) -> None:
        self._claims: dict[str, uuid.UUID] = {}
        self._lock = threading.Lock()
        self._stopping = threading.Event()

    def work_on(self, upload_id: str) -> None:
        with self._lock:
            if upload_id in self._claims or len(self._claims) >= MOST_UPLOADS:
                return
            claim = self._claims[upload_id] = uuid.uuid4()
        try:
            import_upload(upload_id, claim, self._stopping.is_set)
        except (OperationalError, InterfaceError) as error:
            logger.warning("Upload %s waits until the database takes writes again: %s", upload_id, error)
        except Exception as error:
            fail_upload(upload_id, f"The import stopped on {error!r}.")
            raise
        finally:
            del self._claims[upload_id]

    def start_watching(self) -> None:
        threading.Thread(target=self._watch, name="upload-watch", daemon=True).start()

    def stop(self) -> None:
        """Hand each part back after its current batch."""
        self._stopping.set()

    def _watch(self) -> None:
        while True:
            time.sleep(LOOK_SECONDS)
            try:
                for claim in self._claims.copy().values():
                    parts.renew(claim)
                if not self._stopping.is_set():
                    self._join_waiting_uploads()
            except (DatabaseError, InterfaceError):
                connection.close()

    def _join_waiting_uploads(self) -> None:
        others = [upload_id for upload_id in map(str, parts.waiting_ids()) if upload_id not in self._claims]
        for upload_id in others[: MOST_UPLOADS - len(self._claims)]:
            threading.Thread(target=self._work_in_thread, args=[upload_id], name="upload", daemon=True).start()

    def _work_in_thread(self, upload_id: str) -> None:
        try:
            self.work_on(upload_id)
        except Exception:
            logger.exception("Upload %s failed", upload_id)
        finally:
            connection.close()
