"""What users add to the entity graph by hand. It survives `rebuild`. Times are microseconds since the Unix epoch."""

from django.db import models

from graphapp.models.fields import OpaqueText


class EntityDeclaration(models.Model):
    """Its id is the key of its source and entity type."""

    body = models.TextField()  # graphapp.entities.declarations.Declaration, as JSON


class DeclaredEdge(models.Model):
    """One revision of an edge."""

    edge_key = models.BigIntegerField()  # a hash of the ends, rel_type and provenance
    revision = models.IntegerField()
    src_type = OpaqueText()
    src_id = OpaqueText()
    src_key = models.BigIntegerField(null=True)  # the name key of a job, dataset or service
    dst_type = OpaqueText()
    dst_id = OpaqueText()
    dst_key = models.BigIntegerField(null=True)
    rel_type = OpaqueText()
    provenance = models.TextField()
    confidence = models.FloatField()
    valid_from = models.BigIntegerField()
    valid_until = models.BigIntegerField(null=True)
    attributes = models.TextField(null=True)  # JSON
    asserted_at = models.BigIntegerField()
    asserted_by = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["edge_key", "revision"], name="declared_edge_revision")]
