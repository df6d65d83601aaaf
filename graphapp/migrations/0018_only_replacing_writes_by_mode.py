from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("graphapp", "0017_room_for_updates"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="version",
            name="version_by_mode",
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(
                condition=models.Q(("partitions__isnull", True), models.Q(("mode", 2), _negated=True)),
                fields=["dataset", "mode", "time"],
                name="version_by_mode",
            ),
        ),
    ]
