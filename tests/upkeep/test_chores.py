import time
from types import SimpleNamespace

import pytest

from graphapp.models import sql
from graphapp.upkeep import chores

pytestmark = pytest.mark.django_db


def test_a_machine_whose_clock_is_ahead_does_not_take_a_held_lease(monkeypatch):
    if not sql.is_postgres():
        pytest.skip("Only PostgreSQL is shared between machines")
    assert chores.take("tidy", 60, "first")
    monkeypatch.setattr(chores, "time", SimpleNamespace(time=lambda: time.time() + 3600))
    assert not chores.take("tidy", 60, "second")
    assert not chores.is_due("tidy")
