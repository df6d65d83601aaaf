"""Authlib's client, taught to send its secret in the way that the provider takes. It needs the `oidc` extra."""

from typing import Any

from authlib.integrations.base_client import OAuthError
from authlib.integrations.django_client import DjangoOAuth2App
from authlib.integrations.requests_client import OAuth2Session

_METHODS = ("client_secret_basic", "client_secret_post")


class ProviderClient(DjangoOAuth2App):
    def fetch_access_token(self, redirect_uri: Any = None, **options: Any) -> Any:
        """A provider may list both ways, yet take from each client only the one that it was registered with."""
        if not self.client_secret:
            return super().fetch_access_token(redirect_uri, **options)
        listed = self.load_server_metadata().get("token_endpoint_auth_methods_supported") or ()
        *earlier, last = [
            OAuth2Session.client_auth_class(self.client_id, self.client_secret, method)
            for method in [method for method in _METHODS if method in listed] or _METHODS
        ]
        for auth in earlier:
            try:
                return super().fetch_access_token(redirect_uri, auth=auth, **options)
            except OAuthError as refusal:
                if refusal.error not in ("invalid_client", "unauthorized_client", "invalid_request"):
                    raise
        return super().fetch_access_token(redirect_uri, auth=last, **options)
