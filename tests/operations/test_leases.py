"""One prune or erasure runs at a time, and one that was killed holds up neither a rerun nor a worker."""

import json
import signal
import sys

import pytest
from django.core.management import CommandError, call_command

from graphapp import models
from graphapp.operations import rebuild_state
from graphapp.operations.retention import exclusive_work, schedule
from graphapp.store import leases
from tests.support.core import pruning
from tests.support.events import at, ingest, run
from tests.support.flat import micros
from tests.support.retention import days
from tests.support.server import run_cli

# A prune that takes a run in each step, and is killed while it removes events or while it clears up.
KILLED_PRUNE = """
import os, signal, sys, django
os.environ["DJANGO_SETTINGS_MODULE"] = "lineage_viewer.settings"
django.setup()
from graphapp.store import leases
from graphapp.operations.retention import pruning
from graphapp.operations.retention.leftovers import clearing
leases.SECONDS, pruning.RUNS_PER_STEP = 3, 1
def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)
clearing.UnusedContents = die
pruning.prune_events(int(sys.argv[1]), on_progress=die if sys.argv[2] == "removing" else None)
"""


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("name", "message"), [(exclusive_work.LEASE, "Another prune"), (rebuild_state.LEASE, "A rebuild")]
)
def test_a_prune_gives_way_to_live_work(name, message):
    lease = leases.Holder(name, seconds=5)
    assert lease.take()
    with lease.keeping(), pytest.raises(CommandError, match=message):
        call_command("prune", "--older-than", at(100))
    call_command("prune", "--older-than", at(100))


@pytest.mark.parametrize("killed_while", ["removing", "clearing up"])
@pytest.mark.failures
def test_the_rerun_of_a_killed_prune_finishes_it(tmp_path, killed_while):
    def cli(*arguments, **options):
        return run_cli(*arguments, data_dir=tmp_path, **options)

    assert cli("ingest", "-", input=json.dumps(days())).returncode == 0
    assert cli(micros(100), killed_while, program=(sys.executable, "-c", KILLED_PRUNE)).returncode == -signal.SIGKILL
    rerun = cli("prune", "--older-than", at(100))
    assert (rerun.returncode, rerun.stderr) == (0, "")
    left = cli("export").stdout
    assert ("select tidy3" in left, "select tidy0" in left) == (True, False)


@pytest.mark.django_db
@pytest.mark.parametrize(("ending", "is_resumed"), [(SystemExit, True), (KeyboardInterrupt, False)])
def test_a_worker_goes_on_with_a_prune_unless_someone_stopped_it(tune, ending, is_resumed):
    def end(done, total):
        raise ending

    tune(prune_runs_per_step=1)
    ingest(days(), run("last", "adhoc", 90, 91, ["forgotten"]))
    with pytest.raises(ending):
        pruning.prune_events(micros(100), on_progress=end)
    assert schedule.is_due()
    schedule.do_what_is_due()
    assert models.Run.objects.count() == (2 if is_resumed else 8)
    assert not models.Dataset.objects.filter(name="forgotten").exists()
    assert not schedule.is_due()


@pytest.mark.django_db
def test_a_prune_that_lost_its_lease_removes_no_more(tune):
    tune(prune_runs_per_step=1)
    ingest(days())
    with pytest.raises(leases.Busy, match="taken over"):
        pruning.prune_events(micros(100), on_progress=lambda *_: leases.Holder(exclusive_work.LEASE).take_over())
    assert models.Run.objects.count() == 7
