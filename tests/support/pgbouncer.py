"""A PgBouncer of the tests' own, in transaction mode."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.programs import PATIENCE_SECONDS, find_program, free_port, wait_until

SETTINGS = """
[databases]
* = host=127.0.0.1 port={postgres_port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = trust
auth_file = users.txt
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
server_login_retry = 1
"""


@contextmanager
def pooled(postgres, url):
    """Yields the URL of the same database through the pooler."""
    program, port = find_program("pgbouncer", also_in=["/usr/sbin"]), free_port()
    with tempfile.TemporaryDirectory(prefix="lineage-pgbouncer-") as folder:
        Path(folder, "pgbouncer.ini").write_text(SETTINGS.format(postgres_port=postgres.port, port=port))
        Path(folder, "users.txt").write_text('"lineage" ""\n')
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if user:
            shutil.chown(folder, user)
        process = subprocess.Popen([program, "-q", "pgbouncer.ini"], cwd=folder, user=user)
        try:
            wait_until(lambda: _listens(port), "PgBouncer answers")
            yield url.replace(f":{postgres.port}/", f":{port}/")
        finally:
            process.kill()
            process.wait(PATIENCE_SECONDS)


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
