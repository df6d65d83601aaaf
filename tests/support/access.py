"""Callers for in-process tests. Set `settings.LINEAGE_AUTH = "required"` first."""

from django.test import Client

from graphapp.access import grants, tokens
from graphapp.models import User
from tests.support.programs import PATIENCE_SECONDS

REQUIRED = {"LINEAGE_AUTH": "required"}
PASSWORD = "plum-Orchard-41"


def granted(role, *places):
    """Each place is a namespace, or a namespace and a name prefix. With none, the role holds everywhere."""
    places = [(place,) if isinstance(place, str) else place for place in places] or [()]
    return frozenset(grants.make_grant(role, *place) for place in places)


def bearer(secret):
    return {"Authorization": f"Bearer {secret.strip()}"}


def token_client(role, *places, name="test"):
    return Client(headers=bearer(tokens.create(name, granted(role, *places))))


def user_client(role, *places, name="ada", **options):
    client = Client(**options)
    client.force_login(User.objects.create(username=name, grants=grants.encode(granted(role, *places))))
    return client


def submit_login(session, url, name, password):
    """Fill in a real server's login form, with a requests.Session."""
    session.get(f"{url}/login", timeout=PATIENCE_SECONDS)
    form = {"username": name, "password": password, "csrfmiddlewaretoken": session.cookies["csrftoken"]}
    return session.post(f"{url}/login", form, allow_redirects=False, timeout=PATIENCE_SECONDS)
