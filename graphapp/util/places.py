"""Give one spelling to the dataset names that surely mean one place. What is only likely is left to suggestions."""

import re
from functools import lru_cache

from graphapp.util.ids import Name, name_of

SCHEME_SYNONYMS = {
    "postgresql": "postgres",
    "s3a": "s3",
    "s3n": "s3",
    "gcs": "gs",
    "abfs": "abfss",
    "wasb": "wasbs",
    "mssql": "sqlserver",
}
DEFAULT_PORTS = {
    "postgres": 5432,
    "mysql": 3306,
    "sqlserver": 1433,
    "oracle": 1521,
    "redshift": 5439,
    "db2": 50000,
    "teradata": 1025,
    "cassandra": 9042,
    "mongodb": 27017,
    "kafka": 9092,
    "hive": 9083,
    "hdfs": 8020,
    "http": 80,
    "https": 443,
    "ftp": 21,
    "sftp": 22,
}
# Their names are paths, where `events/` is the folder `events`.
_FILE_SYSTEMS = frozenset({"s3", "gs", "abfss", "wasbs", "adl", "oss", "hdfs", "dbfs", "file", "ftp", "sftp"})
_ADDRESS = re.compile(r"(?:jdbc:)?([a-z][a-z0-9+.-]*)://([^/]*@)?([^/?;#]*)(.*)", re.DOTALL | re.IGNORECASE | re.ASCII)
_PORT = re.compile(r":\d+$")


@lru_cache(maxsize=4096)
def standard_namespace(namespace: str) -> str:
    """As OpenLineage's naming rules spell it. A namespace that is no address stays as it is."""
    if not (address := _ADDRESS.fullmatch(namespace)):
        return namespace
    scheme, user, host, path = address.groups("")
    scheme = SCHEME_SYNONYMS.get(scheme.lower(), scheme.lower())
    if host and scheme in DEFAULT_PORTS and not _PORT.search(host):
        host += f":{DEFAULT_PORTS[scheme]}"
    return f"{scheme}://{user}{host.lower()}{path.rstrip('/')}"


def standard_name(name: Name) -> Name:
    namespace, text = standard_namespace(name.namespace), name.name
    if text.endswith("/") and is_file_system(namespace):
        text = text.rstrip("/") or "/"
    return name if (namespace, text) == name[:2] else name_of(namespace, text)


def is_file_system(namespace: str) -> bool:
    scheme = namespace.partition("://")[0].lower()
    return SCHEME_SYNONYMS.get(scheme, scheme) in _FILE_SYSTEMS
