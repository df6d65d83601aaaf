import uuid

import django.db.models.deletion
from django.db import migrations, models

import graphapp.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="User",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                ("username", models.CharField(max_length=150, unique=True)),
                ("is_active", models.BooleanField(default=True)),
                ("grants", models.TextField(default="[]")),
                ("oidc_identity", models.CharField(max_length=64, null=True, unique=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Alias",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("dataset", "Dataset"),
                            ("namespace", "Namespace"),
                            ("pattern", "Pattern"),
                            ("cut", "Cut"),
                        ]
                    ),
                ),
                ("namespace", graphapp.models.fields.OpaqueText()),
                ("name", graphapp.models.fields.OpaqueText()),
                ("other_namespace", graphapp.models.fields.OpaqueText()),
                ("other_name", graphapp.models.fields.OpaqueText()),
                ("name_key", models.BigIntegerField(null=True)),
                ("other_key", models.BigIntegerField(null=True)),
                ("created_at", models.BigIntegerField()),
                ("created_by", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("time", models.BigIntegerField()),
                ("actor", models.TextField()),
                ("action", models.TextField()),
                ("subject", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Block",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("received_at", models.BigIntegerField()),
                ("sender", models.TextField()),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Chore",
            fields=[
                ("name", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("holder", models.TextField(default="")),
                ("until", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Content",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("body", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Dataset",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", graphapp.models.fields.OpaqueText()),
                ("sort_name", graphapp.models.fields.OpaqueText()),
                ("created_at", models.BigIntegerField()),
                ("updated_at", models.BigIntegerField()),
                ("namespace", graphapp.models.fields.OpaqueText()),
                ("namespace_key", models.BigIntegerField()),
                ("sent", models.BooleanField()),
                ("partition_text", graphapp.models.fields.OpaqueText(null=True)),
                ("schema_seen", models.BooleanField(db_default=False)),
                (
                    "base",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="graphapp.dataset",
                    ),
                ),
                (
                    "shown_as",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="graphapp.dataset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="EntityDeclaration",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("body", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Erasure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.TextField(choices=[("namespace", "Namespace"), ("run", "Run")])),
                ("subject", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("time", models.BigIntegerField()),
                ("digest", models.BinaryField()),
                ("kind", models.SmallIntegerField()),
                ("position", models.IntegerField()),
                ("size", models.IntegerField()),
                ("warned", graphapp.models.fields.Flag()),
                ("slim", models.BinaryField(null=True)),
                (
                    "block",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="graphapp.block",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", graphapp.models.fields.OpaqueText()),
                ("sort_name", graphapp.models.fields.OpaqueText()),
                ("created_at", models.BigIntegerField()),
                ("updated_at", models.BigIntegerField()),
                ("namespace", graphapp.models.fields.OpaqueText()),
                ("namespace_key", models.BigIntegerField()),
                ("sent", models.BooleanField()),
                ("longest_run", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="JobEdge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("role", models.SmallIntegerField(choices=[(0, "Reads"), (1, "Writes"), (2, "Defines View")])),
                (
                    "folding",
                    models.SmallIntegerField(choices=[(0, "As Sent"), (1, "Stands In"), (2, "Folded")], db_default=0),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", graphapp.models.fields.OpaqueText()),
                ("type", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="LoginAttempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("account", models.CharField(max_length=64)),
                ("address", models.TextField()),
                ("time", models.BigIntegerField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Namespace",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", graphapp.models.fields.OpaqueText()),
                ("sort_name", graphapp.models.fields.OpaqueText()),
                ("created_at", models.BigIntegerField()),
                ("updated_at", models.BigIntegerField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="NamespaceNote",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", graphapp.models.fields.OpaqueText()),
                ("owner", models.TextField(null=True)),
                ("description", models.TextField(null=True)),
                ("created_at", models.BigIntegerField()),
                ("updated_at", models.BigIntegerField()),
                ("hidden_through", models.BigIntegerField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="NameWithoutRows",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.SmallIntegerField(choices=[(0, "Dataset"), (1, "Job"), (2, "Edge")])),
                ("name_key", models.BigIntegerField()),
                ("named", models.BooleanField()),
                ("sent", models.BooleanField()),
                ("created_at", models.BigIntegerField()),
                ("updated_at", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=7)),
                ("name_key", models.BigIntegerField(db_index=True)),
                ("field", graphapp.models.fields.OpaqueText()),
                ("description", models.TextField(null=True)),
                ("owners", models.TextField(null=True)),
                ("updated_at", models.BigIntegerField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="PendingName",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="PendingRun",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="Pin",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("name_key", models.BigIntegerField(db_index=True)),
                ("pinned_at", models.BigIntegerField()),
                ("pinned_by", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="ReadGate",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
            ],
        ),
        migrations.CreateModel(
            name="Rebuild",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("claim", models.UUIDField()),
                ("by_worker", models.BooleanField()),
                ("basis", models.BigIntegerField(null=True)),
                ("last_block", models.BigIntegerField(default=0)),
                ("events", models.BigIntegerField(default=0)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="RowSighting",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.SmallIntegerField(choices=[(0, "Dataset"), (1, "Job"), (2, "Edge")])),
                ("name_key", models.BigIntegerField()),
                ("run_hash", models.BigIntegerField()),
                ("time", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("job_version", models.BinaryField(null=True)),
                ("sql_shape", models.BigIntegerField(null=True)),
                ("run_key", models.BigIntegerField()),
                ("run_id", graphapp.models.fields.OpaqueText()),
                ("state", models.CharField(max_length=9)),
                ("started_at", models.BigIntegerField()),
                ("ended_at", models.BigIntegerField(null=True)),
                ("until", models.BigIntegerField()),
                ("first_event_at", models.BigIntegerField()),
                ("last_event_at", models.BigIntegerField()),
                ("attempts", models.BinaryField(null=True)),
                ("completed", graphapp.models.fields.Flag()),
                ("troubled", graphapp.models.fields.Flag()),
                ("streaming", graphapp.models.fields.Flag()),
                ("placeholder", models.BooleanField()),
                ("has_inputs", models.BooleanField()),
                ("has_outputs", graphapp.models.fields.Flag()),
                ("parent_key", models.BigIntegerField(null=True)),
                ("parent_run_id", graphapp.models.fields.OpaqueText(null=True)),
                ("nominal_start", models.BigIntegerField(null=True)),
                ("nominal_end", models.BigIntegerField(null=True)),
                ("commit_seq", models.BigIntegerField(null=True)),
                ("memo", models.BinaryField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Service",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("namespace", graphapp.models.fields.OpaqueText()),
                ("namespace_key", models.BigIntegerField()),
                ("name", graphapp.models.fields.OpaqueText()),
                ("states_namespace", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("data", models.TextField()),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", graphapp.models.fields.OpaqueText()),
                ("type", models.TextField()),
                ("connection_url", models.TextField()),
                ("description", models.TextField(null=True)),
                ("created_at", models.BigIntegerField()),
                ("updated_at", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="SourceUse",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source", graphapp.models.fields.OpaqueText()),
                ("uri", graphapp.models.fields.OpaqueText()),
            ],
        ),
        migrations.CreateModel(
            name="Span",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("trace_id", models.BinaryField()),
                ("span_id", models.BinaryField()),
                ("parent_id", models.BinaryField(null=True)),
                ("span_key", models.BigIntegerField()),
                ("caller_key", models.BigIntegerField(null=True)),
                ("kind", models.SmallIntegerField()),
                ("started_at", models.BigIntegerField()),
                ("period", models.BigIntegerField()),
                ("duration_ns", models.BigIntegerField()),
                ("failed", models.BooleanField()),
                ("names_data", graphapp.models.fields.Flag()),
                ("digest", models.BigIntegerField()),
                ("name", models.TextField()),
                ("attributes", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="SpanResource",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("body", models.BinaryField()),
                ("last_period", models.BigIntegerField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SpanShape",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("body", models.BinaryField()),
                ("last_period", models.BigIntegerField()),
                ("names_data", graphapp.models.fields.Flag()),
            ],
        ),
        migrations.CreateModel(
            name="Store",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", graphapp.models.fields.OpaqueText()),
                ("description", models.TextField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Tagging",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=7)),
                ("name_key", models.BigIntegerField(db_index=True)),
                ("field", graphapp.models.fields.OpaqueText()),
                ("tag", graphapp.models.fields.OpaqueText()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.CharField(max_length=12, primary_key=True, serialize=False)),
                ("name", models.TextField()),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("grants", models.TextField()),
                ("created_by", models.TextField()),
                ("created_at", models.BigIntegerField()),
                ("expires_at", models.BigIntegerField(null=True)),
                ("revoked_at", models.BigIntegerField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("receiving", "Receiving"),
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="receiving",
                        max_length=16,
                    ),
                ),
                ("sender", models.TextField()),
                ("caller", models.TextField(default="")),
                ("grants", models.TextField(default="[]")),
                ("job_namespace", models.TextField(default="skade")),
                ("created_at", models.DateTimeField(auto_now_add=True, db_index=True)),
                ("done_bytes", models.BigIntegerField(default=0)),
                ("report", models.TextField(default="{}")),
                ("problem_parts", models.TextField(default="{}")),
                ("error", models.TextField(default="")),
            ],
        ),
        migrations.CreateModel(
            name="UploadChunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("offset", models.BigIntegerField()),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="UploadFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("size", models.BigIntegerField()),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="UploadPart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("bookmark", models.TextField(default="{}")),
                ("stop", models.BigIntegerField(null=True)),
                ("may_be_cut", models.BooleanField(default=False)),
                ("size", models.BigIntegerField()),
                ("done_bytes", models.BigIntegerField(default=0)),
                ("items_read", models.BigIntegerField(default=0)),
                ("claim", models.UUIDField(null=True)),
                ("renewed_at", models.DateTimeField(null=True)),
                ("takeovers", models.IntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("time", models.BigIntegerField()),
                ("label", models.TextField(null=True)),
                ("label_key", models.BigIntegerField(null=True)),
                ("schema_shape", models.BigIntegerField(null=True)),
                ("row_count", models.BigIntegerField(null=True)),
                ("uuid", models.BinaryField()),
                ("tiebreak", models.BinaryField()),
                ("merged", models.BooleanField()),
                ("dropped", models.BooleanField()),
                ("is_view", models.BooleanField()),
                ("is_stream", models.BooleanField()),
                ("mode", models.SmallIntegerField()),
                ("partitions", models.TextField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="WatchedFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("folder_key", models.BigIntegerField(db_index=True)),
                ("inode", models.TextField()),
                ("size", models.BigIntegerField()),
                ("modified_ns", models.BigIntegerField()),
                ("read_bytes", models.BigIntegerField()),
                ("read_lines", models.BigIntegerField()),
                ("fingerprint", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="CopiedStretch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("server_key", models.BigIntegerField()),
                ("after", models.BigIntegerField()),
                ("before", models.BigIntegerField()),
                ("count", models.BigIntegerField()),
            ],
            options={
                "indexes": [models.Index(fields=["server_key", "before"], name="stretch_by_server")],
            },
        ),
        migrations.CreateModel(
            name="HiddenDataset",
            fields=[
                ("through", models.BigIntegerField()),
                ("with_namespace", models.BooleanField()),
                (
                    "name",
                    models.OneToOneField(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="graphapp.dataset",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ColumnFeed",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "folding",
                    models.SmallIntegerField(choices=[(0, "As Sent"), (1, "Stands In"), (2, "Folded")], db_default=0),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="graphapp.dataset",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="graphapp.dataset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Access",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("time", models.BigIntegerField()),
                ("label", models.TextField(null=True)),
                ("label_key", models.BigIntegerField(null=True)),
                ("schema_shape", models.BigIntegerField(null=True)),
                ("row_count", models.BigIntegerField(null=True)),
                ("tests_failed", models.BooleanField()),
                ("writes", graphapp.models.fields.Flag()),
                ("until", models.BigIntegerField()),
                ("streaming", graphapp.models.fields.Flag()),
                ("partitions", models.TextField(null=True)),
                (
                    "column_lineage",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="graphapp.content",
                    ),
                ),
                (
                    "details",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="graphapp.content",
                    ),
                ),
                (
                    "schema",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="graphapp.content",
                    ),
                ),
                (
                    "sources",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="graphapp.content",
                    ),
                ),
                (
                    "tests",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="graphapp.content",
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="graphapp.dataset",
                    ),
                ),
                (
                    "name",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="graphapp.dataset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DeclaredEdge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("edge_key", models.BigIntegerField()),
                ("revision", models.IntegerField()),
                ("src_type", graphapp.models.fields.OpaqueText()),
                ("src_id", graphapp.models.fields.OpaqueText()),
                ("src_key", models.BigIntegerField(null=True)),
                ("dst_type", graphapp.models.fields.OpaqueText()),
                ("dst_id", graphapp.models.fields.OpaqueText()),
                ("dst_key", models.BigIntegerField(null=True)),
                ("rel_type", graphapp.models.fields.OpaqueText()),
                ("provenance", models.TextField()),
                ("confidence", models.FloatField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_until", models.BigIntegerField(null=True)),
                ("attributes", models.TextField(null=True)),
                ("asserted_at", models.BigIntegerField()),
                ("asserted_by", models.TextField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("edge_key", "revision"), name="declared_edge_revision")
                ],
            },
        ),
        migrations.CreateModel(
            name="JobStatement",
            fields=[
                ("job_version", models.BinaryField(null=True)),
                ("sql_shape", models.BigIntegerField(null=True)),
                (
                    "event",
                    models.OneToOneField(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="graphapp.event",
                    ),
                ),
                ("time", models.BigIntegerField()),
                ("digest", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Observation",
            fields=[
                ("time", models.BigIntegerField()),
                ("label", models.TextField(null=True)),
                ("label_key", models.BigIntegerField(null=True)),
                ("schema_shape", models.BigIntegerField(null=True)),
                ("row_count", models.BigIntegerField(null=True)),
                ("tests_failed", models.BooleanField()),
                (
                    "event",
                    models.OneToOneField(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="graphapp.event",
                    ),
                ),
                ("digest", models.BinaryField()),
                ("dropped", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="EventCount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slot", models.BigIntegerField()),
                ("kind", models.SmallIntegerField()),
                ("namespace_key", models.BigIntegerField()),
                ("events", models.BigIntegerField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("slot", "kind", "namespace_key"), name="count_by_slot")
                ],
            },
        ),
        migrations.CreateModel(
            name="HiddenJob",
            fields=[
                ("through", models.BigIntegerField()),
                ("with_namespace", models.BooleanField()),
                (
                    "job",
                    models.OneToOneField(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="graphapp.job",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["namespace_key", "sort_name"], name="job_by_name"),
        ),
        migrations.AddField(
            model_name="columnfeed",
            name="job",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.job",
            ),
        ),
        migrations.AddField(
            model_name="jobedge",
            name="job",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.job",
            ),
        ),
        migrations.AddField(
            model_name="jobedge",
            name="name",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.dataset",
            ),
        ),
        migrations.AddField(
            model_name="link",
            name="source",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.dataset",
            ),
        ),
        migrations.AddField(
            model_name="link",
            name="target",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.dataset",
            ),
        ),
        migrations.AddIndex(
            model_name="namewithoutrows",
            index=models.Index(fields=["name_key"], name="without_rows_by_name"),
        ),
        migrations.AddIndex(
            model_name="rowsighting",
            index=models.Index(fields=["run_hash"], name="sighting_by_run"),
        ),
        migrations.AddIndex(
            model_name="rowsighting",
            index=models.Index(fields=["name_key", "kind", "time"], name="sighting_by_name"),
        ),
        migrations.AddField(
            model_name="run",
            name="code",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.content",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="dependencies",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.content",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="details",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.content",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="error",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.content",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="job",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.job",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="parent_job",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.job",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="sql",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.content",
            ),
        ),
        migrations.AddField(
            model_name="event",
            name="run",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.run",
            ),
        ),
        migrations.AddField(
            model_name="access",
            name="run",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.run",
            ),
        ),
        migrations.AddField(
            model_name="sourceuse",
            name="name",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.dataset",
            ),
        ),
        migrations.AddField(
            model_name="span",
            name="service",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.service",
            ),
        ),
        migrations.AddField(
            model_name="spanresource",
            name="service",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.service",
            ),
        ),
        migrations.AddField(
            model_name="span",
            name="resource",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.spanresource",
            ),
        ),
        migrations.AddField(
            model_name="spanshape",
            name="service",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.service",
            ),
        ),
        migrations.AddField(
            model_name="span",
            name="shape",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.spanshape",
            ),
        ),
        migrations.AddField(
            model_name="uploadfile",
            name="upload",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="files", to="graphapp.upload"
            ),
        ),
        migrations.AddField(
            model_name="uploadchunk",
            name="file",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="chunks",
                to="graphapp.uploadfile",
            ),
        ),
        migrations.AddField(
            model_name="uploadpart",
            name="first_file",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="graphapp.uploadfile"
            ),
        ),
        migrations.AddField(
            model_name="uploadpart",
            name="last_file",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="graphapp.uploadfile"
            ),
        ),
        migrations.AddField(
            model_name="uploadpart",
            name="upload",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="parts", to="graphapp.upload"
            ),
        ),
        migrations.AddField(
            model_name="version",
            name="dataset",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.dataset",
            ),
        ),
        migrations.AddField(
            model_name="version",
            name="name",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.dataset",
            ),
        ),
        migrations.AddField(
            model_name="version",
            name="run",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.run",
            ),
        ),
        migrations.AddField(
            model_name="version",
            name="schema",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.content",
            ),
        ),
        migrations.AddIndex(
            model_name="dataset",
            index=models.Index(fields=["namespace_key", "sort_name"], name="dataset_by_name"),
        ),
        migrations.AddIndex(
            model_name="dataset",
            index=models.Index(fields=["shown_as", "base"], name="dataset_by_group"),
        ),
        migrations.AddIndex(
            model_name="dataset",
            index=models.Index(
                condition=models.Q(("base__isnull", False)), fields=["base", "created_at"], name="path_by_first"
            ),
        ),
        migrations.AddIndex(
            model_name="dataset",
            index=models.Index(
                condition=models.Q(("base__isnull", False)), fields=["base", "updated_at"], name="path_by_last"
            ),
        ),
        migrations.AddField(
            model_name="jobstatement",
            name="code",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.content",
            ),
        ),
        migrations.AddField(
            model_name="jobstatement",
            name="details",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.content",
            ),
        ),
        migrations.AddField(
            model_name="jobstatement",
            name="edges",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.content",
            ),
        ),
        migrations.AddField(
            model_name="jobstatement",
            name="job",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.job",
            ),
        ),
        migrations.AddField(
            model_name="jobstatement",
            name="sql",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.content",
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="column_lineage",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.content",
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="dataset",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.dataset",
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="details",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.content",
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="name",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.dataset",
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="schema",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.content",
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="tests",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.content",
            ),
        ),
        migrations.AddIndex(
            model_name="columnfeed",
            index=models.Index(fields=["source", "folding"], name="feed_by_source"),
        ),
        migrations.AddIndex(
            model_name="columnfeed",
            index=models.Index(fields=["target", "folding"], name="feed_by_target"),
        ),
        migrations.AddIndex(
            model_name="jobedge",
            index=models.Index(fields=["name", "role"], name="edge_by_dataset"),
        ),
        migrations.AddIndex(
            model_name="jobedge",
            index=models.Index(fields=["job", "role", "folding"], name="edge_by_job"),
        ),
        migrations.AddIndex(
            model_name="jobedge",
            index=models.Index(condition=models.Q(("role", 2)), fields=["job"], name="edge_of_view"),
        ),
        migrations.AddIndex(
            model_name="link",
            index=models.Index(fields=["source"], name="link_by_source"),
        ),
        migrations.AddIndex(
            model_name="link",
            index=models.Index(fields=["target"], name="link_by_target"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["run_key"], name="run_by_id"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["started_at"], name="run_by_start"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("completed", True), ("has_outputs", True)),
                fields=["ended_at"],
                name="run_with_rows",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["job", "started_at"], name="run_by_job"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["job", "job_version", "started_at"], name="run_by_job_version"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("troubled", True)), fields=["job", "started_at"], name="run_troubled"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("state", "COMPLETED"), _negated=True),
                fields=["job", "state", "started_at"],
                name="run_by_state",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("streaming", True)), fields=["job", "started_at"], name="run_streaming"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("parent_key__isnull", False)),
                fields=["parent_key", "started_at"],
                name="run_by_parent",
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["run"], name="event_by_run"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(condition=models.Q(("warned", True)), fields=["time", "digest"], name="event_warned"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(
                    ("kind", 0),
                    ("kind", 1),
                    ("kind", 3),
                    ("kind", 5),
                    ("kind", 6),
                    ("kind", 7),
                    ("kind", 8),
                    _connector="OR",
                ),
                fields=["kind", "time"],
                name="event_of_rare_kind",
            ),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(fields=("time", "digest"), name="event_identity"),
        ),
        migrations.AddIndex(
            model_name="access",
            index=models.Index(fields=["run"], name="access_by_run"),
        ),
        migrations.AddIndex(
            model_name="access",
            index=models.Index(
                condition=models.Q(("writes", False)), fields=["dataset", "time", "schema_shape"], name="read_by_time"
            ),
        ),
        migrations.AddIndex(
            model_name="access",
            index=models.Index(
                condition=models.Q(("details__isnull", False), ("writes", False)),
                fields=["dataset", "time"],
                name="read_with_details",
            ),
        ),
        migrations.AddIndex(
            model_name="access",
            index=models.Index(
                condition=models.Q(("tests__isnull", False)), fields=["dataset", "time"], name="access_with_tests"
            ),
        ),
        migrations.AddIndex(
            model_name="access",
            index=models.Index(
                condition=models.Q(("partitions__isnull", False), ("writes", False)),
                fields=["dataset", "until"],
                name="read_of_partitions",
            ),
        ),
        migrations.AddIndex(
            model_name="access",
            index=models.Index(
                condition=models.Q(("label_key__isnull", False)),
                fields=["name", "label_key", "time"],
                name="read_by_label",
            ),
        ),
        migrations.AddIndex(
            model_name="access",
            index=models.Index(
                condition=models.Q(("label_key__isnull", False), ("partitions__isnull", False)),
                fields=["dataset", "label_key"],
                name="read_of_labelled_partitions",
            ),
        ),
        migrations.AddIndex(
            model_name="spanshape",
            index=models.Index(
                condition=models.Q(("names_data", True)), fields=["last_period"], name="shape_naming_data"
            ),
        ),
        migrations.AddIndex(
            model_name="span",
            index=models.Index(fields=["started_at", "kind", "resource", "shape"], name="span_by_start"),
        ),
        migrations.AddIndex(
            model_name="span",
            index=models.Index(fields=["span_key"], name="span_by_id"),
        ),
        migrations.AddIndex(
            model_name="span",
            index=models.Index(
                condition=models.Q(("caller_key__isnull", False)),
                fields=["period", "caller_key"],
                name="span_by_caller",
            ),
        ),
        migrations.AddIndex(
            model_name="span",
            index=models.Index(
                condition=models.Q(("names_data", True)), fields=["shape", "started_at"], name="span_naming_data"
            ),
        ),
        migrations.AddConstraint(
            model_name="uploadchunk",
            constraint=models.UniqueConstraint(fields=("file", "offset"), name="upload_chunk_place"),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(fields=["dataset", "time", "merged"], name="version_by_time"),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(fields=["uuid"], name="version_by_id"),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(fields=["run", "name", "time"], name="version_by_run"),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(
                condition=models.Q(("label_key__isnull", False)),
                fields=["dataset", "label_key", "time"],
                name="version_by_label",
            ),
        ),
        migrations.AddIndex(
            model_name="jobstatement",
            index=models.Index(fields=["job", "time"], name="statement_by_job"),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(fields=["dataset", "time"], name="observation_by_time"),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                condition=models.Q(("label_key__isnull", False)),
                fields=["name", "label_key", "time"],
                name="observation_by_label",
            ),
        ),
    ]
