"""The strip under the graph, as its tests drive it, and the histories that they look at."""

import re

from playwright.sync_api import expect

from tests.support.events import at, dataset, event, job_event, run
from tests.support.programs import wait_until
from tests.support.viewer_page import Viewer

DAY = 1440
DAILY = "dataset:db:daily"
NIGHTLY = "dataset:db:nightly"
CROWD = 1500


def write(name, number, minute, *, rows=None, columns=None, **options):
    written = dataset(name, label=f"v{number}", rows=rows, columns=columns)
    start = None if minute is None else minute - 5
    return run(f"{name}-{number:04}", f"make_{name}", start, minute, [], [written], **options)


def for_day(day):
    return {"nominalTime": {"nominalStartTime": at((day - 1) * DAY)}}


def nightly():
    """Versions 1 to 5 are for 1 to 5 March, 6 is for no date, and 7 is a backfill of the 2nd that failed once."""
    events = []
    for number, day in enumerate([1, 2, 3, 4, 5, None, 2], 1):
        written = dataset("nightly", label=f"v{number}", rows=100, partitions=day and [f"2026-03-0{day}"])
        end = number * DAY + 120
        events += run(f"nightly-{number}", "make_nightly", end - 5, end, [], [written], run_facets=day and for_day(day))
    return events + run("nightly-crash", "make_nightly", 7 * DAY, 7 * DAY + 5, outcome="FAIL", run_facets=for_day(2))


def histories():
    events = nightly()
    # At 02:00 on 1 to 20 March. The schema changes on the 6th and the SQL on the 14th.
    for day in range(1, 21):
        columns, sql = ["id"] if day < 6 else ["id", "total"], f"select {'id' if day < 14 else 'total'} from t"
        events += write("daily", day, (day - 1) * DAY + 120, rows=100 * day, columns=columns, sql=sql)
    events += run("crash", "make_daily", 8 * DAY + 835, 8 * DAY + 840, outcome="FAIL")
    events += run("halted", "make_daily", 16 * DAY + 835, 16 * DAY + 840, outcome="ABORT")
    events += write("single", 1, 60)
    events += [job_event("plan", minute, [], ["unwritten"]) for minute in (0, DAY)]
    events += write("undated", 1, None) + write("undated", 2, 60) + write("undated", 3, 120)
    # Three that tie, and two a microsecond apart, in a month.
    times = [at(0), *[at(10 * DAY)] * 3, "2026-03-20T00:00:00.000001Z", "2026-03-20T00:00:00.000002Z", at(30 * DAY)]
    for number, time in enumerate(times, 1):
        events.append(write("bunched", number, 0)[1] | {"eventTime": time})
    for number in range(1, CROWD + 1):
        written = dataset("crowd", label=f"v{number}", rows=number, columns=["id"] if number < 700 else ["key"])
        backwards = for_day(CROWD + 1 - number)
        events.append(
            event("COMPLETE", f"crowd-{number}", "make_crowd", 10 * number, [], [written], run_facets=backwards)
        )
    return events + run("crowd-crash", "make_crowd", 3004, 3005, outcome="FAIL")


class Strip(Viewer):
    def __init__(self, page, server):
        super().__init__(page, server)
        self.root = page.locator("#slider")
        self.handles = self.root.get_by_role("slider")
        self.notice = self.root.get_by_role("status")
        self.readout = self.root.locator(".slider-readout")
        self.dots = self.root.locator(".slider-dot")
        self.baseline = self.root.locator(".slider-baseline")
        self.ticks = self.root.locator(".slider-tick")

    def open(self, node_id, **parameters):
        super().open(node_id, **parameters)
        expect(self.root).to_have_attribute("data-state", "ready")
        self.focus = node_id.partition("@")[0]
        return self

    def marks(self, kind):
        return self.root.locator(f".slider-track .slider-mark.{kind}")

    def stands_on(self, number, position=None):
        """The handle and the graph both show this version."""
        expect(self.slider).to_have_attribute("aria-valuenow", str(position or number))
        self.expect_version(self.focus, f"v{number}")

    def expect_query(self, **wanted):
        """None is for a parameter that must be absent."""
        for name, value in wanted.items():
            given = re.compile(f"[?&]{name}=" + ("" if value is None else f"{re.escape(value)}(&|$)"))
            (expect(self.page).not_to_have_url if value is None else expect(self.page).to_have_url)(given)

    def type_date(self, text, field="Go to date"):
        self.root.get_by_label(field).fill(text)
        self.page.keyboard.press("Enter")

    def choose_span(self, name):
        self.root.locator("summary").click()
        self.button(name).click()

    def shift_click(self, point):
        self.page.keyboard.down("Shift")
        self.page.mouse.click(*point)
        self.page.keyboard.up("Shift")

    def compares_with(self, number):
        left = int(float(self.dots.nth(number - 1).get_attribute("cx")))
        expect(self.baseline).to_have_css("left", re.compile(rf"^{left}(\.|px)"))
        expect(self.baseline).to_be_visible()

    def dot(self, number):
        return centre(self.dots.nth(number - 1))


def centre(locator):
    # A redraw replaces the strip's elements, even between finding one and measuring it.
    measure = "element => element.isConnected && element.getBoundingClientRect().toJSON()"
    box = wait_until(lambda: locator.evaluate(measure), "the element is measured")
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
