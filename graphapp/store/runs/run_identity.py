"""SQL that tells apart the runs of two teams which use one run id, such as `scheduled__2027-01-02`.

Each namespace has a run of its own, whose node id is then `run:{run id}@{namespace}`.
"""

_UUID_SHAPE = "________-____-____-____-____________"


def _of_job(column: str, job: str) -> str:
    return f"(SELECT of_job.{column} FROM graphapp_job of_job WHERE of_job.id = {job})"


def names_as_parent(child: str, job: str) -> str:
    """Whether a child means the run of this job, given that the run ids match.

    Producers often misname a parent's namespace, which a UUID makes up for.
    """
    joined = f"(SELECT COALESCE(pj.joined_to_id, pj.id) FROM graphapp_job pj WHERE pj.id = {child}.parent_job_id)"
    same_namespace = f"{_of_job('namespace_key', joined)} = {_of_job('namespace_key', job)}"
    return f"({child}.parent_job_id = {job} OR {child}.parent_run_id LIKE '{_UUID_SHAPE}' OR {same_namespace})"


def unique_run_id(run: str) -> str:
    """What follows `run:` in a run's node id."""
    elsewhere = f"{_of_job('namespace_key', 'twin.job_id')} <> {_of_job('namespace_key', f'{run}.job_id')}"
    twins = f"twin.run_key = {run}.run_key AND twin.id <> {run}.id AND twin.run_id = {run}.run_id AND {elsewhere}"
    suffix = f"SELECT '@' || {_of_job('namespace', f'{run}.job_id')} FROM graphapp_run twin WHERE {twins} LIMIT 1"
    return f"({run}.run_id || COALESCE(({suffix}), ''))"
