"""Checks that several tests of the site's frame share."""

from axe_playwright_python.sync_playwright import Axe


def assert_accessible(page):
    """In both themes, axe-core finds nothing serious, and at 1024 pixels nothing needs sideways scrolling."""
    # A module follows the system's theme, and the text that a test has waited for can show before it runs.
    page.wait_for_load_state()
    page.set_viewport_size({"width": 1024, "height": 768})
    # A theme changes only colours, so the other rules need not run twice.
    for theme, options in {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}.items():
        page.emulate_media(color_scheme=theme)
        page.locator(f"html[data-theme={theme}]").wait_for()
        violations = Axe().run(page, options={"resultTypes": ["violations"], **options}).response["violations"]
        serious = [
            (found["id"], [node["html"] for node in found["nodes"][:3]])
            for found in violations
            if found["impact"] in ("serious", "critical")
        ]
        assert serious == [], theme
    overflowing = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth).map(box => box.tagName)"
    assert page.locator("html, .listing").evaluate_all(overflowing) == []
