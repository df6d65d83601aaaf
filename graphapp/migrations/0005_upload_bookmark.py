from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def restart_half_done_uploads(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Their parts were imported in any order, which no one bookmark can say. What is stored counts as duplicate."""
    uploads = apps.get_model("graphapp", "Upload").objects.using(schema_editor.connection.alias)
    uploads.filter(state="running").update(state="queued", done_bytes=0, report="{}")


class Migration(migrations.Migration):
    dependencies = [("graphapp", "0004_former_ids")]

    operations = [
        migrations.DeleteModel(name="UploadPart"),
        migrations.RemoveField(model_name="upload", name="problem_parts"),
        migrations.AddField(model_name="upload", name="files_done", field=models.IntegerField(default=0)),
        migrations.AddField(model_name="upload", name="items_done", field=models.BigIntegerField(default=0)),
        migrations.AddField(model_name="upload", name="starts", field=models.IntegerField(default=0)),
        migrations.RunPython(restart_half_done_uploads, migrations.RunPython.noop),
    ]
