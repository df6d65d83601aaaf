"""Names in paths. Routing sees the path still percent-encoded, and each name is decoded here, once."""

from urllib.parse import quote, unquote


class NameConverter:
    regex = "[^/]+"

    def to_python(self, value: str) -> str:
        try:
            return unquote(value, errors="surrogatepass")
        except UnicodeDecodeError:
            return unquote(value)

    def to_url(self, value: str) -> str:
        return quote(value, safe="")


class SlashedNameConverter(NameConverter):
    """For a path whose %2F a proxy or a WSGI server has already turned into slashes."""

    regex = ".+?"
