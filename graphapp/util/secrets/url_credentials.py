"""Find the user and password in an address: to mask them in a text, and to take them out of a namespace."""

import re
from functools import lru_cache

from graphapp.util.secrets.keys import Secrecy, secrecy_of

MASK = "***"

# What follows `://`, up to the next address.
_AFTER_SCHEME = re.compile(r"://((?:[^\s\"'<>`:]++|:(?!//)|(?<=\w)'(?=\w))*+)")
_SCHEME = re.compile(r"[A-Za-z0-9]*$")
_HOST_AND_PORT = re.compile(r"\[|[\w.-]*+(?::\d{1,5})?(?:[;?][\w ]++=|/)|[\w.-]++:\d{1,5}(?::|,[\w.-]++:\d)")
_DIGITS_IN_PASSWORD = re.compile(r"[\w-]++:\d++/[^\s@?;]*+@[\w-]++(?:\.\w|:\d)")
_AUTHORITY = re.compile(r"[^/?#]*")
_SURE_HOST = re.compile(r"@[\w-]++(?:\.\w|:\d)")
# With these schemes, a lone word before the @ is a token. With the others below, it is a user's name. With any
# other it may be a place, as in abfss://container@account.
_TOKEN_SCHEMES = re.compile("https?|wss?|rediss?|nats")
_USER_SCHEMES = re.compile(
    "amqp|amqps|clickhouse|ftp|ftps|mariadb|mongodb|mssql|mysql|oracle|postgres|postgresql|presto|psycopg|psycopg2|"
    "pymysql|redshift|sftp|snowflake|sqlserver|srv|ssh|trino"
)
# The forms with no `://`: Oracle's user/password@host, and user:password@host:port or Go's user:password@tcp(host).
_ORACLE_LOGIN = re.compile(
    r"(jdbc:oracle:\w{1,10}:|(?<![^\s\"'=])(?=\w{1,128}/[^\s@]{1,256}@//))([^\s:/@]{1,128}/)(?:\"[^\"]{1,256}\"|[^\s@]{1,256})@",
    re.I,
)
_BARE_LOGIN = re.compile(r"(?<![^\s\"'=(])([\w.-]{1,128}:)(?!//|oracle:)[^\s/@\"']{1,256}@(?=tcp\(|[\w.-]{1,253}:\d)")
_PARAMETER = re.compile(r"([?&;])\s*+([\w.-][\w. -]*+)=(?:\{[^{}]*+\}|[^&;]*+)")
_USER_PARAMETERS = frozenset({"user", "username", "uid", "user id"})


def mask_logins(text: str) -> str:
    text = _ORACLE_LOGIN.sub(rf"\1\2{MASK}@", _AFTER_SCHEME.sub(_masked_address, text))
    return _BARE_LOGIN.sub(rf"\1{MASK}@", text)


def _masked_address(address: re.Match[str]) -> str:
    login = _login_of(address[1], _scheme_of(address))
    if not login:
        return address[0]
    user, _, password = login.partition(":")
    rest = address[1][len(login) :]
    if password not in ("", "x-oauth-basic"):
        return f"://{user}:{MASK}{rest}"
    return f"://{MASK}{rest}" if _TOKEN_SCHEMES.fullmatch(_scheme_of(address)) else address[0]


def _scheme_of(address: re.Match[str]) -> str:
    found = _SCHEME.search(address.string[max(0, address.start() - 20) : address.start()])
    return found[0].lower() if found else ""


def _login_of(address: str, scheme: str) -> str:
    """What stands before the @ that the host follows. Passwords are often not escaped, so they may hold / and @."""
    # A password may start as a port does. A path with an @ is likelier, but not in the address of a database.
    has_digits_first = _DIGITS_IN_PASSWORD.match(address) and _USER_SCHEMES.fullmatch(scheme)
    if "@" not in address or (_HOST_AND_PORT.match(address) and not has_digits_first):
        return ""
    first = address.index("@")
    has_password = ":" in address[:first]
    authority = _AUTHORITY.match(address, first if has_password else 0)
    end = address.rfind("@", 0, authority.end() if authority else 0)
    if has_password and (host := _SURE_HOST.search(address, end)):
        end = host.start()
    return address[: max(end, 0)]


def without_credentials(namespace: str) -> str:
    """`postgres://etl:pw@db:5432` and `postgres://db:5432?user=etl&password=pw` are both `postgres://db:5432`."""
    return _without_credentials(namespace) if "@" in namespace or "=" in namespace else namespace


@lru_cache(maxsize=1024)
def _without_credentials(namespace: str) -> str:
    bare = _ORACLE_LOGIN.sub(r"\1@", _AFTER_SCHEME.sub(_address_alone, namespace))
    if login := _BARE_LOGIN.match(bare):
        bare = bare[login.end() :]
    if not any(_is_secret(found[2]) for found in _PARAMETER.finditer(bare)):
        return bare
    kept = _PARAMETER.sub(
        lambda found: "" if _is_secret(found[2]) or found[2].lower() in _USER_PARAMETERS else found[0], bare
    )
    return (kept.replace("&", "?", 1) if "?" in bare and "?" not in kept else kept) or namespace


def _is_secret(parameter: str) -> bool:
    return secrecy_of(parameter) >= Secrecy.LIKELY


def _address_alone(address: re.Match[str]) -> str:
    scheme = _scheme_of(address)
    login = _login_of(address[1], scheme)
    if ":" in login or (login and (_TOKEN_SCHEMES.fullmatch(scheme) or _USER_SCHEMES.fullmatch(scheme))):
        return f"://{address[1][len(login) + 1 :]}"
    return address[0]
