"""Makes docs/images from the demo, in Chromium: `make pictures`."""

import json
import tempfile
from datetime import date
from pathlib import Path

from playwright.sync_api import expect

from graphapp.demo import generate_events, landmarks
from tests.browser.viewer_page import Viewer
from tests.support.browser import launch_chromium, open_page
from tests.support.server import Server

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


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, launch_chromium() as browser:
        events = Path(folder, "demo.jsonl")
        events.write_text("".join(json.dumps(event) + "\n" for event in generate_events(LAST_DAY)))
        server = Server("serve", "--port", "0", events, data_dir=Path(folder, "store"))
        try:
            for picture, theme in ((one_version, "light"), (groups, "dark"), (changes, "light"), (impact, "dark")):
                with open_page(browser, viewport=WINDOW, color_scheme=theme) as page:
                    picture(Viewer(page, server))
        finally:
            server.stop()


if __name__ == "__main__":
    main()
