"""A Flink stream between a plain loader and a plain reader, stopped and started again."""

import subprocess
import uuid
from contextlib import contextmanager

from tests.producers.truth import Truth, now
from tests.support.programs import free_port, wait_until

KINDS = {"copied": "incremental", "report": "table"}
READS = {"copied": ["pings"], "report": ["copied"]}


@contextmanager
def reported(live, job, inputs, output, mode):
    written = {"namespace": "files", "name": output, "facets": {"writeMode": {"mode": mode}}}
    run = {
        "run": {"runId": str(uuid.uuid4())},
        "job": {"namespace": "scripts", "name": job},
        "inputs": [{"namespace": "files", "name": name} for name in inputs],
        "outputs": [written],
    }
    live.server.post_events([run | {"eventType": "START", "eventTime": now()}])
    yield live.folder / output
    live.server.post_events([run | {"eventType": "COMPLETE", "eventTime": now()}])


@contextmanager
def streaming(live):
    def states():
        runs = live.server.get("/api/v1/jobs").json()["jobs"]
        return [job["latestRun"]["state"] for job in runs if job["name"] == "copy_pings"]

    (live.folder / "stop").unlink(missing_ok=True)
    classes = f"{live.home}/flink/*:{live.folder}"
    subprocess.run(["javac", "-cp", classes, "-d", live.folder, live.pipelines / "flink/CopyLines.java"], check=True)
    command = ["java", "-cp", classes, "CopyLines", live.server.url, str(free_port())]
    with subprocess.Popen(command, cwd=live.folder):
        try:
            wait_until(lambda: states() == ["RUNNING"], "the stream runs")
            yield
        finally:
            (live.folder / "stop").touch()
    assert states() == ["COMPLETED"]


def test_four_loads_and_a_restart(live):
    def lines(name):
        return (live.folder / name).read_text().splitlines() or None

    for name in ("pings", *KINDS):
        (live.folder / name).touch()
    live.start(Truth("files", KINDS, READS))
    for days in ((1, 2), (3, 4)):
        with streaming(live):
            for day in days:
                with reported(live, "load", [], "pings", "append") as file, file.open("a") as pings:
                    print(f"pings/day {day}", file=pings)
                live.truth.note_load(f"pings/day {day}", "pings")
                wait_until(lambda: lines("copied") == lines("pings"), "the stream has caught up")
                with reported(live, "report", ["copied"], "report", "overwrite") as file:
                    file.write_text(",".join(lines("copied")))
                live.note_rows(f"day {day}", lines, [f"pings/day {bad}" for bad in (2, 3) if bad <= day])
    live.keep_recording("flink")
    live.checker.score.assert_meets_target()
