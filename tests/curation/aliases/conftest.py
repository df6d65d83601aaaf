import pytest


@pytest.fixture(autouse=True)
def rules_apply_within_the_request(tune):
    """However loaded the machine is."""
    tune(alias_seconds_in_request=600)
