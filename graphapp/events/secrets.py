"""Mask what looks like a password, in a text or in a facet."""

import re
from typing import Any

MASK = "***"

_WORDS = "passw(?:or)?d|passphrase|pwd|secret|token|credential|authorization|(?:api|access|private|account)[ ._-]?key"
_SECRET_KEY = re.compile(_WORDS, re.IGNORECASE)
# Up to the last @ before the path, since passwords are often not escaped.
_URL_PASSWORD = re.compile(r"(://[^\s:/@\"']*:)[^\s/\"']+(?=@)")
_ORACLE_PASSWORD = re.compile(r"(jdbc:oracle:\w+:[^\s:/@]+/)[^\s@]+(?=@)", re.IGNORECASE)
_PARAMETER = re.compile(rf"((?:{_WORDS}|\bsig|signature)=)(?:\{{[^}}]*\}}|'[^']*'|[^\s&;'\"]+)", re.IGNORECASE)
_MAY_HOLD_SECRET = re.compile(rf"{_WORDS}|sig=|signature=|@|\\u00".encode(), re.IGNORECASE)
# Their keys are the names of columns, and a column may well be called `password`.
_BY_COLUMN = frozenset({"schema", "columnLineage", "lineage", "dataQualityMetrics"})


def may_hold_secret(data: bytes) -> bool:
    return _MAY_HOLD_SECRET.search(data) is not None


def mask_text(text: str) -> str:
    if "@" in text:
        text = _ORACLE_PASSWORD.sub(rf"\1{MASK}", _URL_PASSWORD.sub(rf"\1{MASK}", text))
    return _PARAMETER.sub(rf"\1{MASK}", text) if "=" in text else text


def mask_facet(name: str, facet: Any) -> Any:
    if name in _BY_COLUMN:
        return _masked(facet, by_key=False, secret=False)
    return _masked(facet, by_key=True, secret=_is_secret(name))


def _is_secret(key: Any) -> bool:
    return isinstance(key, str) and _SECRET_KEY.search(key) is not None


def _masked(value: Any, *, by_key: bool, secret: bool) -> Any:
    if isinstance(value, list):
        return [_masked(item, by_key=by_key, secret=secret) for item in value]
    if isinstance(value, dict):
        # As in the environmentVariables and tags facets.
        pair = _is_secret(value.get("name")) or _is_secret(value.get("key"))
        return {
            key: _masked(
                item, by_key=by_key, secret=secret or (by_key and (_is_secret(key) or (pair and key == "value")))
            )
            for key, item in value.items()
        }
    if secret and value is not None and not isinstance(value, bool):
        return MASK
    return mask_text(value) if isinstance(value, str) else value
