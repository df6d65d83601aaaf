"""LINEAGE_PUBLIC_URL: where people reach the server when a proxy stands in front of it."""

import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from lineage_viewer.config.environment import text

_URL = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w~-][\w.~-]*)*", re.ASCII | re.IGNORECASE)


class PublicUrl(NamedTuple):
    """All empty when it is not set."""

    origin: str = ""
    host: str = ""  # with no port
    prefix: str = ""  # with no final slash

    @property
    def is_https(self) -> bool:
        return self.origin.startswith("https:")


def read() -> PublicUrl:
    url = text("LINEAGE_PUBLIC_URL").rstrip("/")
    if not url:
        return PublicUrl()
    if not (match := _URL.fullmatch(url)):
        raise ImproperlyConfigured(
            "LINEAGE_PUBLIC_URL must look like https://lineage.example.com or https://example.com:8443/lineage."
        )
    parts = urlsplit(url)
    # As browsers write it in the Origin header.
    origin = f"{parts.scheme}://{parts.netloc.lower()}".removesuffix(":443" if parts.scheme == "https" else ":80")
    return PublicUrl(origin, match[1].lower(), parts.path)


def under_prefix(scope: dict[str, Any], prefix: str) -> dict[str, Any]:
    """The ASGI scope with the prefix in its path, whether the proxy passed it on or cut it off."""
    if not prefix:
        return scope
    path, raw_path = scope["path"], scope.get("raw_path")
    if path == prefix:
        path, raw_path = f"{prefix}/", None
    elif not path.startswith(f"{prefix}/"):
        path, raw_path = prefix + path, raw_path and prefix.encode() + raw_path
    return {**scope, "root_path": prefix, "path": path, "raw_path": raw_path}
