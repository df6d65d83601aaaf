from django.apps.registry import Apps
from django.db import DatabaseError, migrations, models, transaction
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

import graphapp.models.fields

_ROW = "{0}.id, {0}.text, {0}.context"
_ADD = f"INSERT INTO search_index (rowid, text, context) VALUES ({_ROW.format('new')});"
_REMOVE = f"INSERT INTO search_index (search_index, rowid, text, context) VALUES ('delete', {_ROW.format('old')});"
_ON_SQLITE = (
    "CREATE VIRTUAL TABLE search_index USING fts5(text, context, content='graphapp_searchtext', content_rowid='id', "
    "tokenize='trigram case_sensitive 1', columnsize=0)",
    f"CREATE TRIGGER search_text_added AFTER INSERT ON graphapp_searchtext BEGIN {_ADD} END",
    f"CREATE TRIGGER search_text_removed AFTER DELETE ON graphapp_searchtext BEGIN {_REMOVE} END",
)


def add_index(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    connection = schema_editor.connection
    if connection.vendor == "sqlite":
        for statement in _ON_SQLITE:
            schema_editor.execute(statement)
        return
    try:
        with transaction.atomic(using=connection.alias), connection.cursor() as cursor:
            cursor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
            cursor.execute("SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'pg_trgm'")
            operators = f"{cursor.fetchone()[0]}.gin_trgm_ops"
            cursor.execute(
                f"CREATE INDEX search_index ON graphapp_searchtext USING gin (text {operators}, context {operators}) "
                "WITH (gin_pending_list_limit = 256)"
            )
    except DatabaseError:
        pass  # this role may not create the extension. Search gives the same answers by a scan


def remove_index(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    if schema_editor.connection.vendor == "sqlite":
        for kind in ("TRIGGER search_text_added", "TRIGGER search_text_removed", "TABLE search_index"):
            schema_editor.execute(f"DROP {kind}")


class Migration(migrations.Migration):
    dependencies = [
        ("graphapp", "0012_relatives_of_runs"),
    ]

    operations = [
        migrations.CreateModel(
            name="SearchText",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=7)),
                ("name_key", models.BigIntegerField()),
                ("text", graphapp.models.fields.OpaqueText()),
                ("context", graphapp.models.fields.OpaqueText()),
            ],
        ),
        migrations.AddField(
            model_name="store",
            name="last_edit",
            field=models.BigIntegerField(db_default=0),
        ),
        migrations.AddIndex(
            model_name="dataset",
            index=models.Index(fields=["sort_name"], name="dataset_in_order"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["sort_name"], name="job_in_order"),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(
                condition=models.Q(("label_key__isnull", False)), fields=["label_key"], name="version_by_any_label"
            ),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(
                condition=models.Q(("label_key__isnull", False)), fields=["time"], name="labelled_version_by_time"
            ),
        ),
        migrations.RunPython(add_index, remove_index),
    ]
