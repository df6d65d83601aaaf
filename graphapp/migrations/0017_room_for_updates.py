from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

# One commit may give every name on a page a later time. With no room beside it, PostgreSQL puts each new row at the
# end of the table, and leaves the page empty until a vacuum.
_TABLES = ("graphapp_dataset", "graphapp_job")


def _alter(schema_editor: BaseDatabaseSchemaEditor, change: str) -> None:
    if schema_editor.connection.vendor == "postgresql":
        for table in _TABLES:
            schema_editor.execute(f"ALTER TABLE {table} {change}")


def leave_room(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    _alter(schema_editor, "SET (fillfactor = 45)")


def fill_pages(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    _alter(schema_editor, "RESET (fillfactor)")


class Migration(migrations.Migration):
    dependencies = [
        ("graphapp", "0016_versions_of_partitions"),
    ]

    operations = [
        migrations.RunPython(leave_room, fill_pages),
    ]
