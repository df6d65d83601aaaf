import pytest

from tests.fuzz.mutating import latest_case


@pytest.fixture(autouse=True)
def _name_the_latest_case():
    yield
    print(latest_case[0])  # pytest shows it beside a failure
