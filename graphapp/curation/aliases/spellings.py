"""The ways in which producers spell one namespace or name differently, and the dates that they put in paths."""

import re
from collections.abc import Callable, Sequence

from graphapp.events.patterns import DATE, PLACEHOLDERS
from graphapp.util.places import DEFAULT_PORTS, SCHEME_SYNONYMS

# Beyond those that are certain, these are likely.
_SCHEMES = SCHEME_SYNONYMS | {"mariadb": "mysql", "thrift": "hive", "athena": "awsathena"}
_PORTS = DEFAULT_PORTS | {"trino": 8080}
_QUOTES = str.maketrans("", "", '"`[]')
_ADDRESS = re.compile(r"([^/]*)://([^/]*)(.*)", re.DOTALL)

Step = tuple[str, Callable[[str], str]]  # a kind of difference, and how to remove it


def _plain_scheme(scheme: str) -> str:
    scheme = scheme.lower().removeprefix("jdbc:").partition("+")[0]
    return _SCHEMES.get(scheme, scheme)


def _with_plain_scheme(namespace: str) -> str:
    scheme, mark, rest = namespace.partition("://")
    plain = _plain_scheme(scheme)
    return f"{plain}://{rest}" if mark and plain != scheme.lower() else namespace


def _without_default_port(namespace: str) -> str:
    address = _ADDRESS.fullmatch(namespace)
    port = address and _PORTS.get(_plain_scheme(address[1]))
    return f"{address[1]}://{address[2].removesuffix(f':{port}')}{address[3]}" if address and port else namespace


NAMESPACE_STEPS: Sequence[Step] = (
    ("two words for one scheme", _with_plain_scheme),
    ("the default port", _without_default_port),
    ("a trailing slash", lambda namespace: namespace.rstrip("/").removesuffix(":")),
    ("letter case", str.casefold),
)
NAME_STEPS: Sequence[Step] = (
    ("quoting", lambda name: name.translate(_QUOTES)),
    ("a leading or trailing slash", lambda name: name.strip("/")),
    ("letter case", str.casefold),
)


def plain(text: str, steps: Sequence[Step]) -> str:
    for _, step in steps:
        text = step(text)
    return text


def differences(first: str, second: str, steps: Sequence[Step]) -> list[str]:
    """The steps without which the two would not come out the same."""
    return [
        step[0]
        for step in steps
        for others in [[other for other in steps if other is not step]]
        if plain(first, others) != plain(second, others)
    ]


def host_of(namespace: str) -> str | None:
    address = _ADDRESS.fullmatch(namespace)
    return (address[2].partition(":")[0] or None) if address else None


_YEAR, _MONTH, _DAY, _HOUR = (PLACEHOLDERS[part] for part in ("{yyyy}", "{mm}", "{dd}", "{hh}"))
_HAS_YEAR = re.compile(_YEAR)
_COLUMN_LEVELS = re.compile(r"(?:/\w+=[^/]+)+")
_DATED_VALUE = re.compile(f"=(?:{DATE}|{_YEAR}(?:-?{_MONTH})?(?:/|$))")
_BARE_ENDINGS = [
    (re.compile(f"([/_$.-]){expression}$"), pattern)
    for expression, pattern in (
        (f"{_YEAR}/{_MONTH}/{_DAY}/{_HOUR}", "{yyyy}/{mm}/{dd}/{hh}"),
        (f"{_YEAR}/{_MONTH}/{_DAY}", "{yyyy}/{mm}/{dd}"),
        (f"{DATE}/{_HOUR}", "{date}/{hh}"),
        (DATE, "{date}"),
        (f"{_YEAR}/{_MONTH}", "{yyyy}/{mm}"),
    )
]


def dated_pattern(name: str) -> str | None:
    """The pattern that would fold this name, if it ends in a date or in partition columns of which one is a date."""
    if not _HAS_YEAR.search(name):
        return None
    name = name.removesuffix("/")
    start = name.rfind("/", 0, max(name.find("="), 0))
    if start > 0 and _COLUMN_LEVELS.fullmatch(name, start) and _DATED_VALUE.search(name, start):
        return name[:start] + "".join(f"/{level.partition('=')[0]}=*" for level in name[start + 1 :].split("/"))
    for ending, pattern in _BARE_ENDINGS:
        if found := ending.search(name, max(len(name) - 14, 0)):
            return f"{name[: found.end(1)]}{pattern}"
    return None
