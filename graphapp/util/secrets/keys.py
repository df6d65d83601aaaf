"""Tell from the name of a setting, variable, flag or header whether its value is a secret."""

import re
from enum import IntEnum
from functools import lru_cache

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Run together, since names such as PGPASSWORD have no word breaks.
_SECRET = re.compile(
    "(?:pass(?:words?|wd|phrase|code)|pwd|secrets?|token|credentials?|authorization|cookie|keyfiledict"
    "|(?:api|access|auth|encryption|fernet|private|secret|signing|ssh|symmetric)key)$"
)
# These are everyday words too, as in `first_pass` and dbt's `PASS=12`.
_LIKELY_SECRET = frozenset({"pass", "pw", "pswd", "auth", "creds", "sig", "signature", "sas", "jwt", "bearer"})
# And a warehouse joins on columns such as `account_key`.
_LIKELY_KEYS = frozenset({"account", "app", "client", "license", "master", "shared", "sse", "storage", "subscription"})
# Azure's settings end in the account's host name.
_AZURE = re.compile(r"fs\.azure\.(?:account\.key|sas)\.", re.IGNORECASE)
# A name that ends in one of these tells of a secret, and holds none.
_ABOUT_A_SECRET = re.compile(
    "algorithm|arn|at|backend|by|changed|class|column|columns|count|counts|date|dir|enabled|endpoint|env|expiration|"
    "expired|expires|expiry|field|file|format|id|ids|index|length|level|lifetime|limit|location|max|mechanism|method|"
    "min|mode|ms|name|names|num|path|policy|prefix|provider|required|scope|seconds|size|source|status|time|timeout|"
    "total|ts|ttl|type|uri|url|usage|used|version"
)
_LONGEST_NAME = 300

# Every name that is more than NONE contains one of these, in some letter case.
HINTS = ("pass", "pw", "pswd", "secret", "token", "cred", "auth", "cookie", "key", "sig", "sas", "jwt", "bearer")


class Secrecy(IntEnum):
    NONE = 0
    MENTIONED = 1  # DB_PASSWORD_PROD, but also a column `token_kind`
    LIKELY = 2  # db.pass
    CERTAIN = 3  # db.password


def secrecy_of(name: str) -> Secrecy:
    return _secrecy(name[-_LONGEST_NAME:])


@lru_cache(maxsize=8192)
def _secrecy(name: str) -> Secrecy:
    words = [word.lower() for word in _WORD.findall(name)]
    if not words or _ABOUT_A_SECRET.fullmatch(words[-1]):
        return Secrecy.NONE
    ends_a_secret = [bool(_SECRET.search("".join(words[max(0, end - 2) : end + 1]))) for end in range(len(words))]
    if ends_a_secret[-1] or _AZURE.search(name):
        return Secrecy.CERTAIN
    last_two = "".join(words[-2:])
    is_key = last_two.endswith("key") and not _LIKELY_KEYS.isdisjoint((last_two[:-3], words[-1][:-3]))
    if is_key or words[-1] in _LIKELY_SECRET or words[-3:] == ["auth", "user", "info"]:
        return Secrecy.LIKELY
    return Secrecy.MENTIONED if any(ends_a_secret) else Secrecy.NONE
