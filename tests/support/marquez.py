"""Change things through the API."""

import json

from django.test import Client

from tests.support.answers import get

_CLIENT = Client(HTTP_HOST="localhost")

TABLE = {"type": "DB_TABLE", "physicalName": "public.t", "sourceName": "wh"}


def call(method, path, body=None, status=200, client=_CLIENT):
    data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
    response = client.generic(method, f"/api/v1/{path}", data, "application/json")
    assert response.status_code == status, response.content
    return response.json()


def names(path, **params):
    """Of what a list route gives."""
    (listed,) = (value for value in get(path, **params).values() if isinstance(value, list))
    return [item["name"] for item in listed]
