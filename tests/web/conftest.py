import shutil

import pytest
from inboxes import CHROMIUM_OPTIONS, Server


@pytest.fixture
def serve():
    started = []

    def start(*args, **options):
        started.append(Server(*args, **options))
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=CHROMIUM_OPTIONS)


@pytest.fixture
def page(browser):
    """A tab in which no script may fail, break the content policy, or ask another host."""
    context = browser.new_context(viewport={"width": 1280, "height": 860})
    tab, faults = context.new_page(), []
    tab.on("pageerror", faults.append)
    tab.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    tab.on("request", lambda sent: "//localhost:" in sent.url or faults.append(sent.url))
    yield tab
    context.close()
    assert faults == []
