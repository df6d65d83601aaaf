"""Real Chromium, driven by Playwright."""

import os
from contextlib import contextmanager
from unittest import mock

from playwright.sync_api import expect, sync_playwright

from tests.support.programs import find_program

TIMEOUT_MS = 20_000
# Each new window would load the address bar's popups, in a renderer of their own. This flag replaces Playwright's
# list, so it repeats the entries of that list that matter here.
_OFF = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,PaintHolding,HttpsUpgrades,MediaRouter,OptimizationHints,AimEnabled"
FLAGS = ["--disable-gpu", "--disable-quic", f"--disable-features={_OFF},NetworkTimeServiceQuerying,PreconnectToSearch"]


@contextmanager
def launch_chromium():
    program = find_program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=TIMEOUT_MS)
    # Playwright keeps an event loop running in this thread, which Django would take for async code.
    with mock.patch.dict(os.environ, DJANGO_ALLOW_ASYNC_UNSAFE="true"), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def open_page(browser, **context_options):
    """A page in a fresh context. An uncaught error or a breach of the Content-Security-Policy fails the test."""
    defaults = {"viewport": {"width": 1400, "height": 900}, "timezone_id": "UTC", "locale": "en-US"}
    context = browser.new_context(**defaults | context_options)
    context.set_default_timeout(TIMEOUT_MS)
    errors = []
    context.on("weberror", lambda failure: errors.append(failure.error.stack or failure.error.message))
    context.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
    try:
        yield context.new_page()
    finally:
        context.close()
    assert not errors, "Errors in the page:\n" + "\n".join(errors)
