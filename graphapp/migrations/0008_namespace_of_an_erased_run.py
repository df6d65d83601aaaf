from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("graphapp", "0007_token_outputs"),
    ]

    operations = [
        migrations.AddField(
            model_name="erasure",
            name="namespace",
            field=models.TextField(default=""),
        ),
    ]
