import pytest

from graphapp import tasks


@pytest.fixture(autouse=True)
def rules_apply_within_the_request(monkeypatch):
    """However loaded the machine is."""
    monkeypatch.setattr(tasks, "RULE_SECONDS_IN_REQUEST", 600)
