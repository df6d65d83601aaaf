"""A small nightly pipeline to plant faults in, and short ways to ask about its incidents."""

from tests.support.answers import get
from tests.support.events import at, dataset, run

DAY = 24 * 60
NORMAL_DAYS = range(10)
REPLACES, ADDS = {"writeMode": {"mode": "overwrite"}}, {"writeMode": {"mode": "append"}}


def table(name, rows=None, **facets):
    return dataset(name, rows=rows, **(REPLACES | facets))


def checked(name, *, passes, test="sane", **facets):
    assertions = [{"assertion": test, "name": test, "success": passes}]
    return dataset(name, dataQualityAssertions={"assertions": assertions}, **facets)


def failing(message):
    return {"outcome": "FAIL", "run_facets": {"errorMessage": {"message": message}}}


def step(job, minute, inputs=(), outputs=(), took=1, **options):
    return run(f"{job}-{minute}", job, minute, minute + took, inputs, outputs, **options)


def load(minute, rows=1000, **facets):
    return step("load", minute, [], [table("raw", rows, **facets)])


def build(minute, rows=1000, *, refresh=False, **options):
    """`facts` is incremental."""
    return step("build", minute, ["raw"], [table("facts", rows, **({} if refresh else ADDS))], **options)


def report(minute, *, passes=True):
    return step("report", minute, ["facts"], [table("report")]) + step(
        "check", minute + 2, [checked("report", passes=passes)]
    )


def night(day, rows=1000, *, passes=True):
    return load(day * DAY, rows) + build(day * DAY + 10, rows) + report(day * DAY + 20, passes=passes)


def nights(days=NORMAL_DAYS):
    return [event for day in days for event in night(day, 1000 + 7 * (day % 3))]


def incidents(minute, state="unresolved", **parameters):
    return get("incidents", at=at(minute), state=state, **parameters)["incidents"]


def only_incident(minute, state="unresolved"):
    """In full."""
    (found,) = incidents(minute, state)
    return get(f"incidents/{found['id']}", at=at(minute))


def told(signal):
    return signal["kind"], signal["name"]


def causes(minute, state="unresolved"):
    return [told(incident["cause"]) for incident in incidents(minute, state)]


def plan(incident):
    return [(one["jobId"].removeprefix("job:etl:"), one["state"]) for one in incident["plan"]["steps"]]
