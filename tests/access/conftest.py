import pytest


@pytest.fixture
def required(settings, db):
    """In-process requests need a login or a token."""
    settings.LINEAGE_AUTH = "required"
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
