"""From a doubt in the viewer to a settled answer."""

from playwright.sync_api import expect

from tests.support.events import dataset
from tests.support.impact import REPLACES, write
from tests.support.viewer_page import Viewer

DASHBOARD = {"unique_id": "exposure.shop.finance", "name": "finance", "type": "dashboard", "owner": {"name": "Finance"}}


def test_one_click_settles_what_was_only_possible(page, server):
    report = dataset("report", **REPLACES, dbt_exposures={"exposures": [DASHBOARD]})
    server.post_events(
        [
            write(0, "eu"),
            write(1, "orders", "eu", job="add eu"),
            write(2, "orders", job="add us"),
            write(
                3,
                report,
                "orders",
                job_facets={"jobType": {"integration": "DBT", "jobType": "MODEL", "processingType": "BATCH"}},
            ),
        ]
    )
    viewer = Viewer(page, server).open("dataset:db:eu", tab="impact", direction="downstream")
    expect(viewer.card("dataset:db:report")).to_contain_text("possibly affected")
    viewer.click("exposure:exposure.shop.finance")
    expect(viewer.panel).to_contain_text("Exposures that read it")

    viewer.open("dataset:db:report@latest", direction="upstream")
    viewer.card("dataset:db:orders").get_by_text("and perhaps earlier loads").click(force=True)
    expect(viewer.card("dataset:db:eu")).to_be_visible()

    viewer.open("dataset:db:eu@latest", tab="impact", direction="downstream")
    expect(viewer.panel).to_contain_text("Jobs to possibly rerun")
    viewer.button("This job adds").click()
    expect(viewer.panel).to_contain_text("2 jobs to rerun")
    expect(viewer.panel).not_to_contain_text("possibly")
