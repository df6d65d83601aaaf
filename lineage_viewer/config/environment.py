"""Reads and checks the LINEAGE_* environment variables. docs/settings.md describes each."""

import fcntl
import os
import secrets
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import dj_database_url
import platformdirs
from django.core.exceptions import ImproperlyConfigured

DEMO_FOLDER = "demo-store"
SQLITE_PRAGMAS = (
    # In a long history a commit rewrites a page of several indexes for each job, so small pages halve what it writes.
    "page_size=2048",
    "journal_mode=WAL",
    "synchronous=FULL",
    "secure_delete=ON",  # or `erase` would miss the copies that earlier writes left in free pages
    "cache_size=-32000",
    "wal_autocheckpoint=8000",
    "journal_size_limit=32000000",
)
BROKER_SCHEMES = ("redis", "rediss", "amqp", "amqps")


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def whole_number(name: str, default: int) -> int:
    value = text(name) or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise ImproperlyConfigured(f"{name} must be a whole number above 0, not {value!r}.")
    return int(value)


def one_of(name: str, choices: tuple[str, ...], default: str) -> str:
    value = text(name).lower() or default
    if value not in choices:
        raise ImproperlyConfigured(f"{name} must be one of {', '.join(choices)}, not {text(name)!r}.")
    return value


def comma_list(name: str) -> list[str]:
    return [part.strip() for part in text(name).split(",") if part.strip()]


def data_dir() -> Path:
    return Path(text("LINEAGE_DATA_DIR") or platformdirs.user_data_dir("lineage-viewer")).expanduser().absolute()


def switch_to_demo_store() -> None:
    """Point this process, and the worker that it starts, away from the user's data. Call before settings load."""
    os.environ["LINEAGE_DATA_DIR"] = str(data_dir() / DEMO_FOLDER)
    os.environ.pop("LINEAGE_DATABASE_URL", None)
    os.environ.pop("LINEAGE_BROKER_URL", None)


def auth() -> str:
    """Empty if it is left to the address that the server listens on."""
    value = text("LINEAGE_AUTH")
    if value not in ("required", "off", ""):
        raise ImproperlyConfigured(f"LINEAGE_AUTH must be 'required' or 'off', not {value!r}.")
    return value


def secret_key(folder: Path) -> str:
    """The key kept in the data folder. Both are made on first use."""
    path = folder / "secret-key"
    try:
        if not path.exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _publish_key(path)
        key = path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot use {folder} as the data folder: {error.strerror}. Set LINEAGE_DATA_DIR to a writable folder."
        ) from None
    if not key:
        raise ImproperlyConfigured(f"{path} is empty. Delete it to have a new key made.")
    return key


def _publish_key(path: Path) -> None:
    # The lock lets one of several starting processes make the key; the rename shows it whole or not at all.
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:  # mode 0600
                draft.write(secrets.token_urlsafe(50))
                draft.flush()
                os.fsync(draft.fileno())
            os.replace(draft.name, path)


def database(folder: Path, busy_seconds: int) -> dict[str, Any]:
    """Django's settings for the store. Connections are kept: opening one a request costs most of the throughput."""
    config = _parse_database_url() or {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "lineage.sqlite3"}
    options: dict[str, Any]
    if config["ENGINE"].endswith("sqlite3"):
        options = {
            "transaction_mode": "IMMEDIATE",
            "timeout": busy_seconds,
            "cached_statements": 256,  # room for those of a post and of each view of lineage
            "init_command": "; ".join(f"PRAGMA {pragma}" for pragma in SQLITE_PRAGMAS),
        }
    else:
        require_extra("psycopg", "LINEAGE_DATABASE_URL", extra="postgres")
        # So that a vanished host is noticed in seconds, also while a query waits for its answer.
        options = {"connect_timeout": 2, "tcp_user_timeout": 2000, "keepalives_idle": 10, "keepalives_interval": 2}
        config["CONN_HEALTH_CHECKS"] = True
        # They outlive their transaction, after which a pooler gives the connection to another client.
        config["DISABLE_SERVER_SIDE_CURSORS"] = True
    return {**config, "CONN_MAX_AGE": None, "OPTIONS": options | config.get("OPTIONS", {})}


def _parse_database_url() -> dict[str, Any]:
    url = text("LINEAGE_DATABASE_URL")
    if not url:
        return {}
    try:
        config = dict(dj_database_url.parse(url))
    except ValueError:
        config = {}
    engine = str(config.get("ENGINE")).rpartition(".")[2]
    misread = engine == "postgresql" and _has_stray_credentials(url)
    if misread or engine not in ("postgresql", "sqlite3") or config.get("NAME") in ("", ":memory:"):
        # The value is left out because it may hold a password.
        raise ImproperlyConfigured(
            "LINEAGE_DATABASE_URL must look like postgresql://user:password@host:5432/name or sqlite:////path/to/file, "
            "with special characters percent-encoded."
        )
    return config


def broker_url() -> str:
    url = text("LINEAGE_BROKER_URL")
    if not url:
        return ""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in BROKER_SCHEMES and parts.hostname and parts.port != 0
        valid = valid and not _has_stray_credentials(url)
    except ValueError:
        valid = False
    if not valid:
        raise ImproperlyConfigured(
            "LINEAGE_BROKER_URL must look like redis://host:6379/0 or amqp://user:password@host."
        )
    if url.startswith("redis"):
        require_extra("redis", "LINEAGE_BROKER_URL", extra="redis")
    if parts.scheme != "rediss":
        return url
    # kombu checks no certificate unless the URL says so.
    options = {"ssl_cert_reqs": "required", **dict(parse_qsl(parts.query))}
    options.setdefault("ssl_check_hostname", str(options["ssl_cert_reqs"] not in ("none", "CERT_NONE")).lower())
    return parts._replace(query=urlencode(options)).geturl()


def _has_stray_credentials(url: str) -> bool:
    """An unescaped / or # in a password makes its parts the port and the name, which messages would then show."""
    parts = urlsplit(url)
    return "@" in parts.path + parts.fragment


def require_extra(module: str, setting: str, extra: str) -> None:
    if find_spec(module) is None:
        raise ImproperlyConfigured(f"{setting} needs the '{extra}' extra. In a checkout: pip install '.[{extra}]'")
