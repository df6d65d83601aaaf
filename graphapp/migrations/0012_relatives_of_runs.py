import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("graphapp", "0011_joined_jobs_spellings_and_dismissals"),
    ]

    operations = [
        migrations.AlterField(
            model_name="observation",
            name="event",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="graphapp.event",
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="id",
            field=models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
        ),
        migrations.AddField(
            model_name="run",
            name="context",
            field=models.BinaryField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="reused_key",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="skipped_jobs",
            field=models.BinaryField(null=True),
        ),
        migrations.AddField(
            model_name="version",
            name="unconfirmed",
            field=models.BooleanField(null=True),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(fields=["event"], name="observation_by_event"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(condition=models.Q(("context__isnull", False)), fields=["job"], name="run_with_context"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("reused_key__isnull", False)), fields=["reused_key"], name="run_by_reused_id"
            ),
        ),
    ]
