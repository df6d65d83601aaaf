"""Django's sessions, kept so that servers need share only the database.

Django's own store signs each row with SECRET_KEY, which is a file in each server's data folder.
"""

import json
from typing import Any

from django.contrib.sessions.backends.base import SessionBase, UpdateError
from django.db.models import QuerySet
from django.utils import timezone

from graphapp.access.tokens import digest_of
from graphapp.models import Session


def _rows(session_key: str | None) -> QuerySet[Session]:
    return Session.objects.filter(digest=digest_of(session_key or ""))


class SessionStore(SessionBase):
    def load(self) -> dict[str, Any]:
        row = _rows(self.session_key).filter(expires_at__gt=timezone.now()).first()
        if row is None:
            self._session_key = None
        return json.loads(row.data) if row else {}

    def exists(self, session_key: str) -> bool:
        return _rows(session_key).exists()

    def create(self) -> None:
        self.clear_expired()
        self._session_key = key = self._get_new_session_key()  # type: ignore[attr-defined]
        Session.objects.create(digest=digest_of(key), data="{}", expires_at=self.get_expiry_date(expiry=None))
        self.modified = True

    def save(self, must_create: bool = False) -> None:
        data = json.dumps(dict(self.items()))
        if self.session_key is None:
            self.create()
        if not _rows(self.session_key).update(data=data, expires_at=self.get_expiry_date()):
            raise UpdateError  # logged out meanwhile

    def delete(self, session_key: str | None = None) -> None:
        _rows(session_key or self.session_key).delete()

    @classmethod
    def clear_expired(cls) -> None:
        Session.objects.filter(expires_at__lte=timezone.now()).delete()
