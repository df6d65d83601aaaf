"""What happened. These rows are made again from a run's events whenever it gets another.

`name` is a dataset's name as sent and `dataset` the linked group that it belongs to. Which version a run read is
not stored: it is bound when asked, so a late event needs no repair. Row ids depend on arrival order, and so
never reach a reply or decide an order. Times are microseconds since the Unix epoch, and 0 means undated.
"""

from django.db import models
from django.db.models import DO_NOTHING, Q

from graphapp.events.write_modes import Mode
from graphapp.models.fields import DERIVED, Flag, OpaqueText
from graphapp.models.log import Event
from graphapp.models.names import Content, Dataset, Job


class JobFacts(models.Model):
    job = models.ForeignKey(Job, DO_NOTHING, **DERIVED)
    sent_job = models.ForeignKey(Job, DO_NOTHING, null=True, **DERIVED)  # see graphapp.store.writes.job_groups
    job_version = models.BinaryField(null=True)
    sql = models.ForeignKey(Content, DO_NOTHING, null=True, **DERIVED)
    sql_shape = models.TextField(null=True)  # graphapp.events.sql.fingerprint
    code = models.ForeignKey(Content, DO_NOTHING, null=True, **DERIVED)
    details = models.ForeignKey(Content, DO_NOTHING, null=True, **DERIVED)

    class Meta:
        abstract = True


class Run(JobFacts):
    """One job's part in a run id. Its times are the last completed attempt's, else the last's; a stream's span all."""

    run_key = models.BigIntegerField()  # graphapp.util.ids.run_key
    run_id = OpaqueText()
    state = models.CharField(max_length=9)
    started_at = models.BigIntegerField()
    ended_at = models.BigIntegerField(null=True)
    until = models.BigIntegerField()  # the end, or the latest event while it is open
    first_event_at = models.BigIntegerField()
    last_event_at = models.BigIntegerField()
    attempts = models.BinaryField(null=True)  # JSON, if there were several
    completed = Flag()  # some attempt did
    troubled = Flag()  # anything but one attempt that completed
    streaming = Flag()
    placeholder = models.BooleanField()  # a parent that has not reported
    has_inputs = models.BooleanField()
    has_outputs = Flag()
    parent_key = models.BigIntegerField(null=True)
    parent_run_id = OpaqueText(null=True)
    parent_job = models.ForeignKey(Job, DO_NOTHING, null=True, **DERIVED)
    nominal_start = models.BigIntegerField(null=True)
    nominal_end = models.BigIntegerField(null=True)
    commit_seq = models.BigIntegerField(null=True)
    error = models.ForeignKey(Content, DO_NOTHING, null=True, **DERIVED)
    # The jobDependencies facet: [[upstream job], [downstream job]], each as [namespace, name]
    dependencies = models.ForeignKey(Content, DO_NOTHING, null=True, **DERIVED)
    memo = models.BinaryField(null=True)  # for a run with many events, graphapp.store.log.Memo
    skipped_jobs = models.BinaryField(null=True)  # JSON keys of the jobs of the children that it says were skipped
    context = models.BinaryField(null=True)  # graphapp.ingest.fold.run_context.Context
    reused_key = models.BigIntegerField(null=True)  # the key of its id as sent, which a later run has taken

    class Meta:
        indexes = [
            models.Index(fields=["run_key"], name="run_by_id"),
            models.Index(fields=["reused_key"], name="run_by_reused_id", condition=Q(reused_key__isnull=False)),
            models.Index(fields=["job"], name="run_with_context", condition=Q(context__isnull=False)),
            models.Index(fields=["started_at"], name="run_by_start"),
            models.Index(fields=["ended_at"], name="run_with_rows", condition=Q(completed=True, has_outputs=True)),
            models.Index(fields=["job", "started_at"], name="run_by_job"),
            models.Index(fields=["job", "job_version", "started_at"], name="run_by_job_version"),
            models.Index(fields=["job", "started_at"], name="run_troubled", condition=Q(troubled=True)),
            models.Index(fields=["job", "state", "started_at"], name="run_by_state", condition=~Q(state="COMPLETED")),
            models.Index(fields=["job", "started_at"], name="run_streaming", condition=Q(streaming=True)),
            models.Index(
                fields=["parent_key", "started_at"], name="run_by_parent", condition=Q(parent_key__isnull=False)
            ),
        ]


class JobStatement(JobFacts):
    """A job event."""

    event = models.OneToOneField(Event, DO_NOTHING, primary_key=True, **DERIVED)
    time = models.BigIntegerField()
    digest = models.BinaryField()
    # {inputs: [name key], outputs: [[name key, the keys of its sources or null]]}, if it names any dataset
    edges = models.ForeignKey(Content, DO_NOTHING, null=True, **DERIVED)

    class Meta:
        indexes = [models.Index(fields=["job", "time"], name="statement_by_job")]


class DatasetFacts(models.Model):
    dataset = models.ForeignKey(Dataset, DO_NOTHING, **DERIVED)
    name = models.ForeignKey(Dataset, DO_NOTHING, **DERIVED)
    time = models.BigIntegerField()
    label = models.TextField(null=True)
    label_key = models.BigIntegerField(null=True)
    schema = models.ForeignKey(Content, DO_NOTHING, null=True, **DERIVED)
    schema_shape = models.BigIntegerField(null=True)  # a hash of the column names and types alone
    row_count = models.BigIntegerField(null=True)

    class Meta:
        abstract = True


class DatasetReport(DatasetFacts):
    tests = models.ForeignKey(Content, DO_NOTHING, null=True, **DERIVED)
    tests_failed = models.BooleanField()
    metrics = models.BinaryField(null=True)  # graphapp.events.facets.metrics.Metrics
    column_lineage = models.ForeignKey(Content, DO_NOTHING, null=True, **DERIVED)
    details = models.ForeignKey(Content, DO_NOTHING, null=True, **DERIVED)

    class Meta:
        abstract = True


class Access(DatasetReport):
    """A run's input or output, whatever became of the run. Only reads have `label_key`.

    `time` is the run's start. A read of what the run itself wrote is dated just after `until`.
    """

    run = models.ForeignKey(Run, DO_NOTHING, **DERIVED)
    writes = Flag()
    until = models.BigIntegerField()  # read it through graphapp.store.access_until
    streaming = Flag()
    sources = models.ForeignKey(Content, DO_NOTHING, null=True, **DERIVED)  # exact edges: [name key]
    partitions = models.TextField(null=True)  # graphapp.events.write_modes.pack_partitions

    class Meta:
        indexes = [
            models.Index(fields=["run"], name="access_by_run"),
            # With the shape in it, looking for a change of a source's schema reads no row.
            models.Index(fields=["dataset", "time", "schema_shape"], name="read_by_time", condition=Q(writes=False)),
            models.Index(
                fields=["dataset", "time"], name="read_with_details", condition=Q(writes=False, details__isnull=False)
            ),
            models.Index(fields=["dataset", "time"], name="access_with_tests", condition=Q(tests__isnull=False)),
            models.Index(fields=["dataset", "time"], name="access_with_metrics", condition=Q(metrics__isnull=False)),
            models.Index(
                fields=["dataset", "until"],
                name="read_of_partitions",
                condition=Q(writes=False, partitions__isnull=False),
            ),
            models.Index(
                fields=["name", "label_key", "time"], name="read_by_label", condition=Q(label_key__isnull=False)
            ),
            models.Index(
                fields=["dataset", "label_key"],
                name="read_of_labelled_partitions",
                condition=Q(label_key__isnull=False, partitions__isnull=False),
            ),
        ]


class Observation(DatasetReport):
    """A dataset event, or what a job event says of an output."""

    event = models.ForeignKey(Event, DO_NOTHING, **DERIVED)
    digest = models.BinaryField()
    dropped = models.BooleanField()

    class Meta:
        indexes = [
            models.Index(fields=["event"], name="observation_by_event"),
            models.Index(fields=["dataset", "time"], name="observation_by_time"),
            models.Index(
                fields=["name", "label_key", "time"], name="observation_by_label", condition=Q(label_key__isnull=False)
            ),
        ]


class Version(DatasetFacts):
    """Versions are ordered by (time, tiebreak). The initial version has no row."""

    uuid = models.BinaryField()
    tiebreak = models.BinaryField()
    run = models.ForeignKey(Run, DO_NOTHING, null=True, **DERIVED)
    merged = models.BooleanField()  # it turned out to be another version, and stays so that its id finds that one
    unconfirmed = models.BooleanField(null=True)  # so it is merged if an earlier run wrote its label
    dropped = models.BooleanField()
    is_view = models.BooleanField()
    is_stream = models.BooleanField()
    byte_count = models.BigIntegerField(null=True)
    mode = models.SmallIntegerField()  # graphapp.events.write_modes.Mode
    partitions = models.TextField(null=True)

    class Meta:
        indexes = [
            # With `merged` in it, counting a dataset's versions reads no row.
            models.Index(fields=["dataset", "time", "merged"], name="version_by_time"),
            models.Index(
                fields=["dataset", "mode", "time"],
                name="version_by_mode",
                condition=Q(partitions__isnull=True) & ~Q(mode=Mode.ADDS.value),
            ),
            models.Index(
                fields=["dataset", "time"], name="version_of_partitions", condition=Q(partitions__isnull=False)
            ),
            models.Index(fields=["uuid"], name="version_by_id"),
            # For search, which knows no dataset.
            models.Index(fields=["label_key"], name="version_by_any_label", condition=Q(label_key__isnull=False)),
            models.Index(fields=["time"], name="labelled_version_by_time", condition=Q(label_key__isnull=False)),
            models.Index(fields=["run", "name", "time"], name="version_by_run"),
            models.Index(
                fields=["dataset", "label_key", "time"], name="version_by_label", condition=Q(label_key__isnull=False)
            ),
        ]
