"""nginx on loopback, ending TLS with a certificate of its own, with the `location` block of docs/access.md."""

import re
import subprocess

import requests

from tests.support.programs import find_program, wait_until
from tests.support.server import ROOT, Process

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path unused; uwsgi_temp_path unused; scgi_temp_path unused;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate certificate.pem; ssl_certificate_key key.pem;
        {location}
    }}
}}
"""
CERTIFY = (
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=localhost "
    "-addext subjectAltName=DNS:localhost -keyout key.pem -out certificate.pem"
)


class Proxy(Process):
    """Serves `upstream` at https://localhost:PORT/lineage."""

    def __init__(self, folder, port, upstream):
        nginx = find_program("nginx", also_in=["/usr/sbin"])
        subprocess.run([find_program("openssl"), *CERTIFY.split()], cwd=folder, check=True, capture_output=True)
        self.certificate = str(folder / "certificate.pem")
        documented = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/access.md").read_text(), re.DOTALL)[1]
        location = documented.replace("http://127.0.0.1:8000", upstream)
        (folder / "nginx.conf").write_text(CONFIGURATION.format(port=port, location=location))
        super().__init__("-p", folder, "-c", "nginx.conf", "-e", "stderr", data_dir=folder, program=(nginx,))
        self.url = f"https://localhost:{port}/lineage"
        wait_until(self._answers, "nginx answers")

    def _answers(self):
        assert self.process.poll() is None, self.output
        try:
            return requests.get(f"{self.url}/healthz", verify=self.certificate, timeout=5).ok
        except requests.RequestException:
            return False
