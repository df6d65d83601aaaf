"""Addresses of the site's pages, under whatever prefix it is served at."""

from urllib.parse import urlencode

from django.urls import get_script_prefix


def site_url(path: str, **parameters: object) -> str:
    """Parameters that are None or empty are left out."""
    given = {name: value for name, value in parameters.items() if value not in (None, "")}
    query = urlencode(given, safe=":/@", errors="replace")
    return f"{get_script_prefix()}{path}{'?' if query else ''}{query}"


def graph_url(node_id: str) -> str:
    return site_url("graph", nodeId=node_id)


def page_url(node_id: str) -> str:
    """The page of a dataset, job or run."""
    return site_url(node_id.partition(":")[0], nodeId=node_id)


def changes_url(node_id: str) -> str:
    return site_url("graph", nodeId=node_id, compare="previous", tab="changes")


def incident_url(incident_id: str) -> str:
    return site_url("incident", id=incident_id)


def impact_url(node_id: str) -> str:
    return site_url("graph", nodeId=node_id, tab="impact")


def dependents_url(plain_id: str) -> str:
    """With no view named, the viewer would open the newest version or run, and show what that reached."""
    return site_url("graph", nodeId=plain_id, view="time", tab="impact")
