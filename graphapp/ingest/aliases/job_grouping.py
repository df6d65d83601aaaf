"""Store job names in the groups that rules give them. Their runs move with them, together or apart."""

from collections.abc import Collection, Iterable

from graphapp.ingest.aliases.rules import Rules
from graphapp.store.health.saved import note_regrouped
from graphapp.store.writes import job_groups


def regroup_jobs(rules: Rules, name_keys: Iterable[int]) -> None:
    """Regroup these names and all that rules join, or have joined, to them. Call it inside write_transaction()."""
    seeds = set(name_keys)
    jobs = seeds | set(job_groups.own_names(seeds).values())
    groups = {rules.job_names(key) for key in jobs | job_groups.names_joined_to(jobs)}
    before = job_groups.own_names({key for group in groups for key in group})
    after = {key: shown_name(group, before) for group in groups for key in group if key in before}
    moves = {key: job for key, job in after.items() if before[key] != job}
    job_groups.set_groups(moves)
    job_groups.move_rows({before[key] for key in moves})
    note_regrouped({job for key, after in moves.items() for job in (before[key], after)})


def shown_name(group: tuple[int, ...], stored: Collection[int]) -> int:
    """A job is never shown under a name that only a rule has spoken of."""
    return next(key for key in group if key in stored)
