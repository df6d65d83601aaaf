"""One table of leases replaces those of chores and workers, and the rebuild's own claim. Prunes get a record."""

from datetime import datetime
from typing import Any

from django.db import migrations, models


def carry_owed_rebuild(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    if apps.get_model("graphapp", "Chore").objects.using(database).filter(name="sweep").exists():
        apps.get_model("graphapp", "Rebuild").objects.using(database).update_or_create(id=1, defaults={"owed": True})


def carry_latest_cut(apps: Any, schema_editor: Any) -> None:
    database, prefix = schema_editor.connection.alias, "events before "
    entries = apps.get_model("graphapp", "AuditEntry").objects.using(database)
    subjects = entries.filter(action="prune", subject__startswith=prefix).values_list("subject", flat=True)
    if cuts := [datetime.fromisoformat(subject.removeprefix(prefix)).timestamp() for subject in subjects]:
        apps.get_model("graphapp", "Prune").objects.using(database).create(id=1, latest_cut=round(max(cuts) * 10**6))


class Migration(migrations.Migration):
    dependencies = [("graphapp", "0002_upload_encoding_and_waiting_reason")]

    operations = [
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("name", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("holder", models.TextField(default="")),
                ("until", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Prune",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("latest_cut", models.BigIntegerField(null=True)),
                ("unfinished_cut", models.BigIntegerField(null=True)),
            ],
        ),
        migrations.RemoveField(model_name="rebuild", name="claim"),
        migrations.RemoveField(model_name="rebuild", name="seen_at"),
        migrations.AddField(model_name="rebuild", name="owed", field=models.BooleanField(default=False)),
        migrations.AlterField(model_name="rebuild", name="by_worker", field=models.BooleanField(default=False)),
        migrations.RunPython(carry_owed_rebuild, migrations.RunPython.noop),
        migrations.RunPython(carry_latest_cut, migrations.RunPython.noop),
        migrations.DeleteModel(name="Chore"),
        migrations.DeleteModel(name="Worker"),
    ]
