"""What the tests of columns, comparisons, impact and loads look at, and the viewer with their controls."""

import json

from playwright.sync_api import expect

from tests.support.events import dataset, run
from tests.support.pictures import mapped
from tests.support.viewer_page import Viewer

DBT = "dataset:duckdb://bikeshop.duckdb:bikeshop.main_"
RENTALS, DAILY, MONTHLY = (f"{DBT}marts.{name}" for name in ("fct_rentals", "daily_revenue", "monthly_revenue"))
STATIONS, BIKES = f"{DBT}staging.stg_stations", f"{DBT}staging.stg_bikes"
BUILD_RENTALS = "job:bikeshop:bikeshop.main_marts.bikeshop.fct_rentals"
WIDE, PEOPLE, LOG, DAYS, MIX, OLD = (f"dataset:db:{name}" for name in ("wide", "people", "log", "days", "mix", "old"))
HOSTILE_COLUMN = '<img src=x onerror="a()">&b=:@#'


def findings_story():
    hashed = [("raw", "email", "DIRECT", "TRANSFORMATION", True), ("raw", "id", "INDIRECT", "JOIN", False)]
    counted = {HOSTILE_COLUMN: [("people", "hash", "DIRECT", "AGGREGATION", False)]}
    appended = dataset("log", dbt_model={"config": {"materialized": "incremental"}})
    wide = dataset("wide", columns=[f"col{number:04}" for number in range(1000)])
    failing = dataset("mix", dataQualityAssertions={"assertions": [{"assertion": "unique", "success": False}]})
    runs = [
        run("widen", "widen", 0, 1, [dataset("narrow", columns=["a", "b"])], [wide]),
        run("hash", "hash", 0, 1, ["raw"], [mapped("people", {"hash": hashed})]),
        run("count", "count", 2, 3, ["people"], [mapped("report", counted)]),
        *(run(f"append-{number}", "append", 2 * number, 2 * number + 1, [], [appended]) for number in range(90)),
        *(
            run(
                f"day-{day}",
                "day",
                minute,
                minute + 1,
                [],
                [dataset("days", partitions=[f"0{day}"])],
                run_facets={"nominalTime": {"nominalStartTime": f"2026-02-0{day}T00:00:00Z"}},
            )
            for minute, day in ((0, 1), (10, 3), (20, 2))
        ),
        run("mix-1", "mix", 0, 1, ["old", "kept"], [dataset("mix", label="1")]),
        run("mix-2", "mix", 10, 11, ["kept"], [dataset("mix", label="2")]),
        run("mix-3", "mix", 20, 21, ["kept"], [dataset("mix", label="3")]),
        run("check", "check", 22, 23, [failing], []),
    ]
    return [event for events in runs for event in events]


class FindingsViewer(Viewer):
    def versions(self, node_id):
        """Oldest first."""
        stops = self.server.get("/api/v1/timeline", params={"nodeId": node_id}).json()["stops"]
        return [stop["nodeId"] for stop in stops if stop["nodeId"].startswith("dataset:")]

    def column(self, node_id, field):
        return self.card(node_id).locator(f"[data-field={json.dumps(field)}]")

    def columns(self, node_id):
        return self.card(node_id).locator("[data-field] .name")

    def control(self, node_id, name):
        return self.card(node_id).locator(f"[data-columns={name}]")

    def badge(self, node_id, kind):
        return self.card(node_id).locator(f"[data-badge={kind}]")

    def tab(self, name):
        return self.panel.get_by_role("tab", name=name)

    def expect_tab(self, name):
        expect(self.tab(name)).to_have_attribute("aria-selected", "true")

    def exported(self, form):
        self.menu("Export")
        with self.page.expect_download() as started:
            self.button(form).click()
        return started.value.path().read_text()
