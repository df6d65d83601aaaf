"""A real OpenID Connect provider, the npm package oidc-provider, as a process on loopback."""

import json

import requests

from tests.support.programs import PATIENCE_SECONDS, find_program, missing
from tests.support.server import ROOT, Process

ROLES = {"platform": "admin", "shop": ["read", {"role": "write", "namespace": "shop"}]}


class Provider(Process):
    def __init__(self, folder, *flags):
        if not (ROOT / ".ci/js/node_modules/oidc-provider").is_dir():
            missing("oidc-provider is not installed: run `make lint-js`")
        super().__init__(ROOT / ".ci/js/oidc-provider.js", *flags, data_dir=folder, program=(find_program("node"),))
        self.url = self.wait_for_output(r"The provider is at (\S+)/\n")[1]

    def settings_for(self, *site_urls):
        """Register a client that may be sent back only to these sites, and return the variables that name it."""
        callbacks = [f"{url}/login/oidc/callback" for url in site_urls]
        reply = requests.post(f"{self.url}/reg", json={"redirect_uris": callbacks}, timeout=PATIENCE_SECONDS)
        return {
            "LINEAGE_OIDC_ISSUER": self.url,
            "LINEAGE_OIDC_CLIENT_ID": reply.json()["client_id"],
            "LINEAGE_OIDC_CLIENT_SECRET": reply.json()["client_secret"],
            "LINEAGE_OIDC_ROLES": json.dumps(ROLES),
        }

    def set_user(self, subject, **claims):
        requests.put(f"{self.url}/users/{subject}", json=claims, timeout=PATIENCE_SECONDS).raise_for_status()
