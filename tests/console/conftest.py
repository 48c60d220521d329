"""Chromium, with a page that fails its test on any script error, policy violation or request to another host."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from served import api, peer  # noqa: F401
from world import World

# No name resolves, so nothing can leave the machine.
OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu", "--disable-quic"]
PATIENCE_MS = 20_000

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert program, "put chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def device():
    """Settings of the browser's context, which a test can parametrize."""
    return {}


@pytest.fixture
def page(browser, device, api):  # noqa: F811
    """It asks for the server, so that it is closed before the server is."""
    with browser.new_context(**{"locale": "en-US", "viewport": {"width": 1280, "height": 900}} | device) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.faults = []

        def hear(message):
            # The browser also logs each refusal of the API, and the tests look at those in the page.
            is_refusal = (
                message.text.startswith("Failed to load resource") and "/console" not in message.location["url"]
            )
            if message.type in ("error", "warning") and not is_refusal:
                page.faults.append(message.text)

        context.on("console", hear)
        context.on("weberror", lambda error: page.faults.append(str(error.error)))
        context.on("request", lambda sent: "://127.0.0.1:" in sent.url or page.faults.append(sent.url))
        yield page
    assert page.faults == []


@pytest.fixture
def world(page, api, peer):  # noqa: F811
    return World(page, api, peer)
