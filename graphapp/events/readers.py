"""The readers of every facet that we interpret: the spec's, and each producer's own."""

from graphapp.events.facets import dataset, job, run
from graphapp.events.producers.habits import PRODUCERS

JOB_READERS = job.READERS
RUN_READERS = run.READERS | {name: read for one in PRODUCERS for name, read in one.run_readers.items()}
DATASET_READERS = dataset.READERS | {name: read for one in PRODUCERS for name, read in one.dataset_readers.items()}
