"""What pages say of skade's commits."""

from django import template

from graphapp.lineage.catalog.skade_commits import ForeignSystem, commit_of, foreign_system_of
from graphapp.pages.details.dataset import DatasetSubject

register = template.Library()
register.filter("commit", lambda run: commit_of(run) if run else None)


@register.filter
def foreign_system(subject: DatasetSubject) -> ForeignSystem | None:
    return foreign_system_of(subject.history, subject.version) if subject.version else None
