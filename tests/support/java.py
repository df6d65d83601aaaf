"""The Java programs that `make java-clients` installs."""

import os
import subprocess
from contextlib import contextmanager

from tests.support.programs import find_program, missing
from tests.support.server import ROOT

JAVA = ROOT / ".ci" / "java"


def java(*arguments):
    """A command line. The flags make a short-lived program start sooner."""
    if not list(JAVA.glob("lib/kafka_*.jar")):
        missing("OpenLineage's Java client and Kafka are not installed: run `make java-clients`")
    return [find_program("java"), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", JAVA / "lib" / "*", *arguments]


@contextmanager
def java_emitter(env):
    """Gives a function that has OpenLineage's Java client emit a run with an id."""
    command = java(JAVA / "EmitRuns.java")
    with subprocess.Popen(
        command, env=os.environ | env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as program:

        def emit(run_id):
            print(run_id, file=program.stdin, flush=True)
            assert program.stdout.readline() == "sent\n"

        yield emit
