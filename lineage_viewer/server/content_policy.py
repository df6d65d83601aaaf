"""The Content-Security-Policy: pages run and load only this server's own files."""

from django.http import HttpRequest, HttpResponseBase

from lineage_viewer.server.middleware import Handler

_NOTHING = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'"
# A PNG export is drawn from a blob, and Swagger UI's style sheet holds its icons as data.
PAGE_POLICY = (
    f"{_NOTHING}; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; "
    "form-action 'self'"
)
# An exported graph carries its own style sheet. It may run and load nothing.
PICTURE_POLICY = f"{_NOTHING}; style-src 'unsafe-inline'; form-action 'none'"


def set_content_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        is_picture = response.get("Content-Type", "").startswith("image/svg+xml")
        response["Content-Security-Policy"] = PICTURE_POLICY if is_picture else PAGE_POLICY
        response["Cross-Origin-Resource-Policy"] = "same-origin"
        return response

    return middleware
