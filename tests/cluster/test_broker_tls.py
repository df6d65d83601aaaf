"""A rediss:// broker must prove who it is."""

import pytest

from tests.support.programs import certify_localhost
from tests.support.redis import Redis
from tests.support.samples import json_lines, run_events


@pytest.fixture(scope="module")
def redis_with_tls(tmp_path_factory):
    """Its certificate signs itself, and is for `localhost` alone."""
    folder = tmp_path_factory.mktemp("tls")
    key, certificate = certify_localhost(folder)
    started = Redis(tls_files=(certificate, key))
    yield started.port, certificate
    started.stop()


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("localhost:{port}/0", 503),
        ("127.0.0.1:{port}/0?ssl_ca_certs={certificate}", 503),
        ("localhost:{port}/0?ssl_ca_certs={certificate}", 202),
        ("127.0.0.1:{port}/0?ssl_cert_reqs=none", 202),
    ],
)
def test_the_certificate_is_checked_unless_the_url_says_not_to(start_server, redis_with_tls, address, status):
    port, certificate = redis_with_tls
    server = start_server(env={"LINEAGE_BROKER_URL": "rediss://" + address.format(port=port, certificate=certificate)})
    assert server.post("/api/v1/uploads", files={"file": json_lines(run_events(1))}).status_code == status
