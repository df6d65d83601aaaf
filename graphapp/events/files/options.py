"""What a user can say about files that the files do not say themselves."""

from typing import NamedTuple

from graphapp.events.flat.to_event import DEFAULT_JOB_NAMESPACE


class ReadOptions(NamedTuple):
    job_namespace: str = DEFAULT_JOB_NAMESPACE  # for flat rows
    encoding: str = ""  # for text that is not Unicode


DEFAULT_OPTIONS = ReadOptions()
