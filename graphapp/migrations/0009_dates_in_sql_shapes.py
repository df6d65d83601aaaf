"""A statement's shape now also lists its dates, so that the slider's marks follow the diff's rule."""

import json
from typing import Any

from django.db import migrations, models

from graphapp.events.sql.fingerprint import sql_shape

ROWS_PER_STEP = 500


def make_shapes_again(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    contents = apps.get_model("graphapp", "Content").objects.using(database)
    for name in ("Run", "JobStatement"):
        table = apps.get_model("graphapp", name).objects.using(database)
        update = f"UPDATE {table.model._meta.db_table} SET sql_shape = %s WHERE {table.model._meta.pk.column} = %s"
        rows = list(table.exclude(sql=None).order_by("sql_id").values_list("pk", "sql_id"))
        for first in range(0, len(rows), ROWS_PER_STEP):
            some = rows[first : first + ROWS_PER_STEP]
            texts = contents.filter(id__in={key for _, key in some}).values_list("id", "body").iterator(20)
            shapes = {key: sql_shape(json.loads(bytes(body))) for key, body in texts}
            with schema_editor.connection.cursor() as cursor:
                cursor.executemany(update, [(shapes.get(key), row) for row, key in some])


class Migration(migrations.Migration):
    dependencies = [("graphapp", "0008_namespace_of_an_erased_run")]

    operations = [
        migrations.AlterField(model_name="run", name="sql_shape", field=models.TextField(null=True)),
        migrations.AlterField(model_name="jobstatement", name="sql_shape", field=models.TextField(null=True)),
        migrations.RunPython(make_shapes_again, migrations.RunPython.noop),
    ]
