"""A change that someone means to make, in no tool's terms: the tables and queries as they will be."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from graphapp.events.facts import Exposure

# What becomes of an existing table when its query's columns change:
#   follows   it takes the new columns
#   fixed     it keeps its own. A new one is left out, and the load fails for lack of an old one
#   strict    the load fails
#   grows     it gains the new ones, and keeps the old ones empty
ColumnRule = Literal["follows", "fixed", "strict", "grows"]


class Step(NamedTuple):
    id: str
    name: str
    table: str = ""  # dotted. Empty for a query that writes nothing, such as a test
    spelled: str = ""  # as the other steps' SQL names its table
    sql: str | None = None  # None if it is not given, and so taken to stay as it is
    is_built: bool = True  # false for a table that the proposal only reads
    depends_on: tuple[str, ...] = ()
    column_rule: ColumnRule = "follows"
    needs: tuple[str, ...] = ()  # the columns of its own that its settings name, such as a key
    is_wrapped: bool = False  # what really runs has more logic around this SQL


class Proposal(NamedTuple):
    steps: dict[str, Step]
    dialect: str | None = None
    time: int | None = None  # when its SQL was rendered
    exposures: tuple[tuple[Exposure, tuple[str, ...]], ...] = ()  # each with the steps that it reads
    # It takes the place of all the jobs of this integration whose names hold one of these texts.
    integration: str = ""
    job_marks: tuple[str, ...] = ()
    step_of_job: Callable[[str], str | None] = lambda name: None
    left_out: tuple[str, ...] = ()  # the names of the steps whose SQL should have been given, and was not
