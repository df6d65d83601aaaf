"""Makes docs/images from the demo, in Chromium: `make pictures`. Given some functions' names, it runs only those."""

import json
import sys
import tempfile
from datetime import date
from pathlib import Path

from playwright.sync_api import expect

from graphapp.demo import generate_events, generate_traces, landmarks
from graphapp.demo.services import CLAIMS
from tests.support.browser import launch_chromium, open_page
from tests.support.server import Server
from tests.support.viewer_page import Viewer

IMAGES = Path(__file__).parent / "images"
LAST_DAY = date(2026, 3, 22)
WINDOW = {"width": 1600, "height": 900}


def save(viewer: Viewer, name: str) -> None:
    expect(viewer.page.locator("#slider")).to_have_attribute("data-state", "ready")
    viewer.page.mouse.move(0, 0)
    viewer.page.wait_for_timeout(500)  # for the canvas to come to rest, and the tooltip to go
    path = IMAGES / f"{name}.png"
    viewer.page.screenshot(path=path)
    print(path)


def one_version(viewer: Viewer) -> None:
    """The night on which an input changed while it was being read."""
    viewer.open(landmarks.SQL_CHANGE_NODE_ID, view="time", at="2026-03-13T12:00:00Z", depth=1)
    viewer.button("This version").click()
    expect(viewer.canvas.locator(".edge.uncertain")).to_have_count(1)
    expect(viewer.panel).to_contain_text("Built from")
    expect(viewer.panel).not_to_have_attribute("aria-busy", "true")
    save(viewer, "viewer")


def estate(viewer: Viewer) -> None:
    """The morning after the bad load."""
    viewer.page.goto(f"{viewer.server.url}/map?at={LAST_DAY}T07:00:00Z")
    viewer.ready()
    expect(viewer.panel).to_contain_text("Show its spread")
    save(viewer, "map")


def groups(viewer: Viewer) -> None:
    viewer.open(landmarks.START_NODE_ID, view="time", group="parent", folded="true", hidePanel="true")
    viewer.canvas.locator("[data-group]", has_text="ingest_orders").click()
    expect(viewer.canvas.locator(".frame", has_text="ingest_orders")).to_be_attached()
    viewer.button("Fit to the window").click()
    save(viewer, "groups")


def changes(viewer: Viewer) -> None:
    """The bad load, seen from the table whose test it failed."""
    viewer.open(landmarks.FAILED_TEST_NODE_ID, compare="previous", tab="changes", direction="upstream")
    expect(viewer.panel.get_by_role("tab", name="Changes 5")).to_be_visible()
    viewer.button("Fit to the window").click()
    save(viewer, "changes")


def impact(viewer: Viewer) -> None:
    viewer.open(landmarks.BAD_LOAD_NODE_ID, tab="impact", direction="downstream")
    expect(viewer.panel.get_by_role("tab", name="Impact 10")).to_be_visible()
    viewer.button("Fit to the window").click()
    save(viewer, "impact")


def incident(viewer: Viewer) -> None:
    viewer.page.goto(f"{viewer.server.url}/incidents?at={LAST_DAY}T12:00:00Z")
    viewer.page.get_by_role("link", name="raw.orders got").click()
    viewer.page.screenshot(path=IMAGES / "incident.png")


def services(viewer: Viewer) -> None:
    """The tenth minute of the outage."""
    charges = "service:shop/checkout calls service:shop/payments (trace)"
    viewer.page.goto(f"{viewer.server.url}/services?at={LAST_DAY}T08:31:00Z&select={charges}")
    viewer.ready()
    expect(viewer.panel).to_contain_text("The callee stopped answering")
    save(viewer, "services")


def send_services(server: Server) -> None:
    for request in generate_traces(LAST_DAY):
        server.post("/v1/traces", json=request).raise_for_status()
    for (src_type, src_id), relation, (dst_type, dst_id), provenance in CLAIMS:
        edge = {"src_type": src_type, "src_id": src_id, "dst_type": dst_type, "dst_id": dst_id, "rel_type": relation}
        edge |= {"provenance": provenance, "valid_from": "2026-01-01T00:00:00Z"}
        server.post("/api/v1/relationships/declared", json=edge).raise_for_status()


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, launch_chromium() as browser:
        events = Path(folder, "demo.jsonl")
        events.write_text("".join(json.dumps(event) + "\n" for event in generate_events(LAST_DAY)))
        server = Server("serve", "--port", "0", events, data_dir=Path(folder, "store"))
        try:
            send_services(server)
            themes = {
                estate: "light",
                one_version: "light",
                groups: "dark",
                changes: "light",
                impact: "dark",
                services: "light",
                incident: "light",
            }
            for picture, theme in themes.items():
                if sys.argv[1:] and picture.__name__ not in sys.argv:
                    continue
                with open_page(browser, viewport=WINDOW, color_scheme=theme) as page:
                    picture(Viewer(page, server))
        finally:
            server.stop()


if __name__ == "__main__":
    main()
