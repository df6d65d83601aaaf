"""The /graph page, as its tests drive it."""

import json
from urllib.parse import parse_qs, urlencode

from playwright.sync_api import expect


class Viewer:
    def __init__(self, page, server):
        self.page = page
        self.server = server
        self.canvas = page.locator("#canvas")
        self.cards = page.locator("#canvas [data-node]")
        self.status = page.locator("#graph-status")
        self.panel = page.locator("#panel")
        self.slider = page.get_by_role("slider").first
        self.failure = page.locator("#graph-failure")

    def go(self, node_id, **parameters):
        self.page.goto(f"{self.server.url}/graph?{urlencode({'nodeId': node_id, **parameters}, doseq=True)}")

    def open(self, node_id, **parameters):
        self.go(node_id, **parameters)
        return self.ready()

    def ready(self):
        expect(self.page.locator("#viewer")).to_have_attribute("data-state", "ready")
        return self

    def card(self, node_id):
        return self.canvas.locator(f"[data-node={json.dumps(node_id, ensure_ascii=False)}]")

    def click(self, node_id, **options):
        self.card(node_id).locator(".outline").click(position={"x": 60, "y": 8}, force=True, **options)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def menu(self, name):
        self.page.locator("summary", has_text=name).click()

    def box(self, node_id):
        return self.card(node_id).locator(".outline").bounding_box()

    def corners(self):
        """Where each card's top left corner is on screen."""
        return self.cards.evaluate_all(
            "cards => Object.fromEntries(cards.map(card => {"
            "  const {e, f} = card.getScreenCTM(); return [card.dataset.node, [Math.round(e), Math.round(f)]]"
            "}))"
        )

    def drawn(self, selector="[data-node]"):
        return set(self.canvas.locator(selector).evaluate_all("cards => cards.map(card => card.dataset.node)"))

    def row_ids(self):
        return set(self.canvas.locator("[data-row]").evaluate_all("rows => rows.map(row => row.dataset.row)"))

    def is_on_screen(self, node_id):
        card, canvas = self.box(node_id), self.canvas.bounding_box()
        return all(
            canvas[start] <= card[start] and card[start] + card[size] <= canvas[start] + canvas[size]
            for start, size in (("x", "width"), ("y", "height"))
        )

    def query(self):
        return parse_qs(self.page.evaluate("location.search")[1:])

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()

    def expect_version(self, node_id, label):
        expect(self.card(node_id).locator(".version")).to_have_text(f"@{label}")

    def step(self, key):
        """Press a key on the slider, and wait for another version or run to be drawn."""
        viewer = self.page.locator("#viewer")
        before = viewer.get_attribute("data-focus")
        expect(self.slider).to_be_visible()
        self.slider.press(key)
        expect(viewer).not_to_have_attribute("data-focus", before)
        self.ready()
