"""A Redis server of the tests' own."""

import socket
import subprocess

from tests.support.programs import PATIENCE_SECONDS, find_program, free_port, wait_until


class Redis:
    def __init__(self, tls_files=None):
        self._tls_files = tls_files
        self._program = find_program("redis-server", "valkey-server")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = [self._program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        if self._tls_files:
            command += ["--port", "0", "--tls-port", str(self.port), "--tls-auth-clients", "no"]
            command += ["--tls-cert-file", self._tls_files[0], "--tls-key-file", self._tls_files[1]]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_until(self._answers, "Redis answers")

    def stop(self):
        self._process.terminate()
        self._process.wait(PATIENCE_SECONDS)

    def _answers(self):
        assert self._process.poll() is None, "Redis ended as it started"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
