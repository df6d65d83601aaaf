"""Declare and undo rules through the API."""

from django.test import Client

PATH = "/api/v1/aliases"
_FIELDS = ("kind", "namespace", "name", "otherNamespace", "otherName")


def body(*parts):
    return {field: part for field, part in zip(_FIELDS, parts, strict=False) if part}


def declare(*parts, status=201, client=None):
    response = (client or Client()).post(PATH, body(*parts), content_type="application/json")
    assert response.status_code == status, response.content
    return response.json()["alias"]["id"] if status < 300 else response.json()["message"]


def undo(alias_id, status=200, client=None):
    response = (client or Client()).delete(f"{PATH}/{alias_id}")
    assert response.status_code == status, response.content
