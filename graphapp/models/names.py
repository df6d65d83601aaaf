"""What has been named. Ids hash the content, and events only add rows, unless they supersede flat rows.

Times are microseconds since the Unix epoch, and 0 means undated.
"""

from django.db import models
from django.db.models import DO_NOTHING, Q

from graphapp.models.fields import DERIVED, OpaqueText


class Seen(models.Model):
    name = OpaqueText()
    sort_name = OpaqueText()
    created_at = models.BigIntegerField()  # the earliest event that names it
    updated_at = models.BigIntegerField()  # the latest

    class Meta:
        abstract = True


class Namespace(Seen):
    pass


class InNamespace(Seen):
    namespace = OpaqueText()
    namespace_key = models.BigIntegerField()
    sent = models.BooleanField()  # false while only a symlink, a rule or a parent facet has named it
    shares_id = models.BooleanField(db_default=False)  # see graphapp.store.writes.shared_ids

    class Meta:
        abstract = True


class Dataset(InNamespace):
    """One name of a dataset. Linked names share `shown_as`, which is the key of the dataset as a whole."""

    shown_as = models.ForeignKey("self", DO_NOTHING, **DERIVED)
    # For a dated path that a pattern has folded: the name before the date, and the rest.
    base = models.ForeignKey("self", DO_NOTHING, null=True, **DERIVED)
    partition_text = OpaqueText(null=True)
    # Some event, perhaps since pruned, has given this name a schema facet. If not, no history is searched for one.
    schema_seen = models.BooleanField(db_default=False)
    named_only = models.BooleanField(db_default=False)  # a producer has called it an output, and never writes it
    place_key = models.BigIntegerField(null=True)  # of its standard spelling, if that is another: graphapp.util.places
    # Where only spellings hold a dataset together: the same for the names that links and rules join. Rights end there.
    linked_as = models.BigIntegerField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["namespace_key", "sort_name"], name="dataset_by_name"),
            models.Index(fields=["sort_name"], name="dataset_in_order"),
            models.Index(fields=["shown_as", "base"], name="dataset_by_group"),
            models.Index(fields=["place_key"], name="dataset_by_place", condition=Q(place_key__isnull=False)),
            models.Index(fields=["base", "created_at"], name="path_by_first", condition=Q(base__isnull=False)),
            models.Index(fields=["base", "updated_at"], name="path_by_last", condition=Q(base__isnull=False)),
        ]


class Job(InNamespace):
    """One name of a job."""

    joined_to = models.ForeignKey("self", DO_NOTHING, null=True, **DERIVED)  # the name that it is shown under
    same_as = models.ForeignKey("self", DO_NOTHING, null=True, **DERIVED)  # it names one execution of that job
    part_of = models.ForeignKey("self", DO_NOTHING, null=True, **DERIVED)  # it is one statement of that job
    # An upper bound, with all attempts, which lets a search for the runs that overlap a range start near that range.
    longest_run = models.BigIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["namespace_key", "sort_name"], name="job_by_name"),
            models.Index(fields=["sort_name"], name="job_in_order"),
            models.Index(fields=["joined_to", "same_as"], name="job_by_group", condition=Q(joined_to__isnull=False)),
            models.Index(fields=["same_as"], name="job_by_same", condition=Q(same_as__isnull=False)),
            models.Index(fields=["part_of"], name="job_by_whole", condition=Q(part_of__isnull=False)),
        ]


class Link(models.Model):
    """An entry of a `symlinks` facet. Within one namespace it has no target, and is only a name to search by."""

    source = models.ForeignKey(Dataset, DO_NOTHING, **DERIVED)
    target = models.ForeignKey(Dataset, DO_NOTHING, null=True, **DERIVED)
    name = OpaqueText()
    type = models.TextField()

    class Meta:
        indexes = [
            models.Index(fields=["source"], name="link_by_source"),
            models.Index(fields=["target"], name="link_by_target"),
        ]


class Folding(models.IntegerChoices):
    """See graphapp.store.writes.pattern_edges."""

    AS_SENT = 0
    STANDS_IN = 1
    FOLDED = 2


NOT_FOLDED = f"folding < {Folding.FOLDED:d}"


class JobEdge(models.Model):
    """Some event has joined this job and this dataset name. It narrows a search to the jobs worth asking about."""

    class Role(models.IntegerChoices):
        READS = 0
        WRITES = 1
        DEFINES_VIEW = 2  # beside WRITES

    job = models.ForeignKey(Job, DO_NOTHING, **DERIVED)
    sent_job = models.ForeignKey(Job, DO_NOTHING, null=True, **DERIVED)  # see graphapp.store.writes.job_groups
    name = models.ForeignKey(Dataset, DO_NOTHING, **DERIVED)
    role = models.SmallIntegerField(choices=Role)
    folding = models.SmallIntegerField(choices=Folding, db_default=Folding.AS_SENT.value)

    class Meta:
        indexes = [
            models.Index(fields=["name", "role"], name="edge_by_dataset"),
            models.Index(fields=["job", "role", "folding"], name="edge_by_job"),
            models.Index(fields=["job"], name="edge_of_view", condition=Q(role=2)),
        ]


class ColumnFeed(models.Model):
    """Some event has mapped columns of the target from the source, which may be a name that nothing else has sent."""

    source = models.ForeignKey(Dataset, DO_NOTHING, **DERIVED)
    target = models.ForeignKey(Dataset, DO_NOTHING, **DERIVED)
    job = models.ForeignKey(Job, DO_NOTHING, null=True, **DERIVED)  # null for a dataset event
    sent_job = models.ForeignKey(Job, DO_NOTHING, null=True, **DERIVED)  # see graphapp.store.writes.job_groups
    folding = models.SmallIntegerField(choices=Folding, db_default=Folding.AS_SENT.value)

    class Meta:
        indexes = [
            models.Index(fields=["source", "folding"], name="feed_by_source"),
            models.Index(fields=["target", "folding"], name="feed_by_target"),
            models.Index(fields=["job"], name="feed_by_job"),
        ]


class Content(models.Model):
    """A schema, SQL text, column mapping or other JSON value, stored once."""

    body = models.BinaryField()


class AboutName(models.Model):
    """What lets a real event take back the names that flat rows gave its run. See graphapp.ingest.fold.flat_names."""

    class Kind(models.IntegerChoices):
        DATASET = 0
        JOB = 1
        EDGE = 2

    kind = models.SmallIntegerField(choices=Kind)
    name_key = models.BigIntegerField()  # the id of a Dataset, Job or JobEdge

    class Meta:
        abstract = True


class RowSighting(AboutName):
    """The rows of a run id name this at this time. Every run with rows has at least its job's."""

    run_hash = models.BigIntegerField()  # graphapp.util.ids.key_of(run id)
    time = models.BigIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["run_hash"], name="sighting_by_run"),
            models.Index(fields=["name_key", "kind", "time"], name="sighting_by_name"),
        ]


class NameWithoutRows(AboutName):
    """For each name that has a RowSighting: what it would be if there were no rows."""

    named = models.BooleanField()
    sent = models.BooleanField()
    created_at = models.BigIntegerField()
    updated_at = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["name_key"], name="without_rows_by_name")]


class FormerId(models.Model):
    """The id that a version of a dataset or job had before an upgrade changed it. It is kept for old links."""

    id = models.BinaryField(primary_key=True)
    current = models.BinaryField(null=True)  # for a job's version, null until the upgrade has rebuilt the facts
    event = models.TextField(null=True)  # meanwhile, the id of an event of that version


class PendingUpgrade(models.Model):
    """Work that a migration has left to graphapp.operations.upgrade, because it takes the current code."""

    name = models.CharField(primary_key=True, max_length=64)
