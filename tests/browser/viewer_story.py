"""The histories that the viewer's tests look at. They share a store, and no dataset."""

from tests.support.events import dataset, event, run

SHOP = "postgres://shop:5432"
RAW = f"dataset:{SHOP}:public.orders"
STAGED = "dataset:db:staging.orders_tmp"
STATIONS = "dataset:db:staging.stations"
FACTS = "dataset:db:marts.facts"
REVENUE = "dataset:db:marts.revenue"
LOAD, BUILD, REPORT = "job:etl:load", "job:etl:build", "job:etl:report"
NIGHTS = (1, 2, 3, 4, 5, 6)
FAILED_NIGHT = 4
HUB, HUB_READERS = "dataset:db:hub", 2000
TREE, TREE_JOBS = "dataset:db:tree_0", 400
HOSTILE_NAME = '<img src=x onerror="window.attacked=1">&amp; a#b@c%20+ d/versions'
HOSTILE_JOB = "</text><script>window.attacked=1</script>"
LONG_NAME = "warehouse.a_schema_with_a_long_name." + "very_" * 30 + "long_table"
HUGE_LABEL = 9007199254740993


def night(number):
    """orders → load → orders_tmp → build → facts@10n → report → revenue, as tasks of one DAG.

    From night 3 `build` reads stations too, which on night 6 is rewritten meanwhile. On night 4 it fails.
    """
    start = number * 100
    task = {"parent": (f"dag-{number}", "nightly")}
    inputs = ["staging.orders_tmp", *(["staging.stations"] if number >= 3 else [])]
    failed = number == FAILED_NIGHT
    facts = dataset("marts.facts", label=None if failed else f"10{number}", rows=1000 + number)
    events = [
        *run(f"dag-{number}", "nightly", start, start + 40),
        *run(f"load-{number}", "load", start, start + 5, [dataset("public.orders", SHOP)], inputs[:1], **task),
        *run(
            f"build-{number}",
            "build",
            start + 10,
            start + 15,
            inputs,
            [facts],
            outcome="FAIL" if failed else "COMPLETE",
            **task,
        ),
    ]
    if not failed:
        events += run(f"report-{number}", "report", start + 20, start + 25, ["marts.facts"], ["marts.revenue"], **task)
    if number in (2, 6):
        events += run(f"survey-{number}", "survey", start + 11, start + 12, [], ["staging.stations"])
    return events


def step(job, minute, inputs, outputs):
    return event("COMPLETE", f"{job}-{minute}", job, minute, inputs, outputs)


def whole_story():
    return [
        *(item for number in NIGHTS for item in night(number)),
        *(step(f"link_{index}", index, [f"chain_{index - 1}"], [f"chain_{index}"]) for index in range(1, 13)),
        step("fill_hub", 0, [], ["hub"]),
        *(step(f"reader_{index:04}", 1, ["hub"], []) for index in range(HUB_READERS)),
        *(
            step(f"branch_{index}", index, [f"tree_{(index - 1) // 4}"], [f"tree_{index}"])
            for index in range(1, TREE_JOBS + 1)
        ),
        step(HOSTILE_JOB, 1, [LONG_NAME], [dataset(HOSTILE_NAME, "数据", label=HUGE_LABEL)]),
        step("first_twin", 1, [], [dataset("c", "a:b")]),
        step("second_twin", 1, [], [dataset("b:c", "a")]),
        step("snapshot", 0, [], ["rates"]),
        *(step("convert", minute, ["rates"], []) for minute in range(1, 31)),
    ]
