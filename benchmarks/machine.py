"""The hardware and versions that figures were measured with."""

import os
import platform
import sqlite3
import subprocess
from importlib import metadata
from pathlib import Path

import psutil
import psycopg

from benchmarks.bench import Bench
from tests.support.server import ROOT


def _processor() -> str:
    description = Path("/proc/cpuinfo")
    lines = description.read_text().splitlines() if description.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if "model name" in line), platform.machine())


def describe(bench: Bench) -> str:
    commit = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=ROOT, capture_output=True, text=True)
    versions = [
        f"Lineage Viewer {commit.stdout.strip()}",
        f"Python {platform.python_version()}",
        f"Django {metadata.version('django')}",
        f"SQLite {sqlite3.sqlite_version}",
    ]
    if "postgres" in vars(bench):
        with psycopg.connect(bench.postgres.url()) as connection:
            versions.append(f"PostgreSQL {connection.info.parameter_status('server_version').split()[0]}")
    if bench.options.peer:
        folders = [str(folder) for folder in bench.home.glob("peer/lib/*/site-packages")]
        versions += [
            f"Data.Rentgen {found.version}" for found in metadata.distributions(name="data-rentgen", path=folders)
        ]
    memory = psutil.virtual_memory().total / 2**30
    hardware = f"{os.cpu_count()} cores of {_processor()}, {memory:.0f} GiB of memory, {platform.system()}"
    return f"{hardware}. {', '.join(versions)}. The load average was {bench.load_at_start:.1f} at the start."
