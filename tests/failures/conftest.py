import subprocess
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def small_disk():
    disk = Path(tempfile.mkdtemp(prefix="lineage-disk-"))  # not under tmp_path, which PostgreSQL's user cannot enter
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk], capture_output=True).returncode:
        disk.rmdir()
        pytest.skip("this user may not mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)
    disk.rmdir()
