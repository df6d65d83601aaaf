from typing import Any

from django.db import migrations, models


def ask_for_upgrade(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    tables = ("Block", "NamespaceNote", "Alias", "DeclaredEdge")
    if any(apps.get_model("graphapp", table).objects.using(database).exists() for table in tables):
        apps.get_model("graphapp", "PendingUpgrade").objects.using(database).create(name="credentials in namespaces")


class Migration(migrations.Migration):
    dependencies = [("graphapp", "0003_one_lease")]

    operations = [
        migrations.CreateModel(
            name="FormerId",
            fields=[
                ("id", models.BinaryField(primary_key=True, serialize=False)),
                ("current", models.BinaryField(null=True)),
                ("event", models.TextField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="PendingUpgrade",
            fields=[("name", models.CharField(max_length=64, primary_key=True, serialize=False))],
        ),
        migrations.RunPython(ask_for_upgrade, migrations.RunPython.noop),
    ]
