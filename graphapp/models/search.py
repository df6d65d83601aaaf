"""What search finds datasets and jobs by. graphapp.models.db.full_text has the index over it."""

from django.db import models

from graphapp.models.fields import OpaqueText


class SearchText(models.Model):
    """Some event has said this of a name. It only narrows a search: whether it still holds is checked when asked.

    The id begins with the aspect and the name's length, so that the index gives short names first.
    """

    class Aspect(models.IntegerChoices):
        DATASET_NAME = 0
        JOB_NAME = 1
        COLUMNS = 2
        TAGS = 3
        OWNERS = 4
        DESCRIPTION = 5
        SQL = 6

    kind = models.CharField(max_length=7)  # dataset or job
    name_key = models.BigIntegerField()
    text = OpaqueText()  # case-folded, with a line break before and after each item
    context = OpaqueText()  # case-folded: the namespace, and the name unless that is the text
