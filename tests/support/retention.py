"""Histories to prune and to erase."""

from tests.support.events import dataset, dataset_event, job_event, run

SECRET = "hush-hush"


def history_with_secret():
    salaries = dataset("hr.salaries", SECRET, columns=["wage"])
    source = {"namespace": SECRET, "name": "hr.salaries", "field": "wage"}
    totals = dataset("totals", columnLineage={"fields": {"x": {"inputFields": [source]}}}, link=(SECRET, "t", "TABLE"))
    own = [
        {**one, "job": {"namespace": SECRET, "name": "payroll"}} for one in run("own-run", "x", 0, 1, [], [salaries])
    ]
    return [
        *own,
        *run("load-run", "load", 0, 1, [], ["staff"]),
        *run("sum-run", "sum", 2, 3, [salaries, "staff"], [totals], sql="select 1 from salaries"),
        *run("child-run", "child", 2, 3, ["staff"], parent=("sum-run", "sum")),
        dataset_event(4, salaries),
        job_event("static", 5, [salaries], ["totals"]),
    ]


def days(count=4):
    """Each day takes 10 minutes: raw, then clean, then report."""
    return [
        one
        for day in range(count)
        for step, (job, source, target) in enumerate([("load", "in", "raw"), ("tidy", "raw", "clean")])
        for start in [10 * day + 2 * step]
        for one in run(f"{job}{day}", job, start, start + 1, [source], [target], sql=f"select {job}{day}")
    ]
