import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.installation import PASSWORD, Installation
from tests.programs import needs

PATIENCE_MS = 60_000
REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    console.error(`Content Security Policy: ${event.violatedDirective} on ${event.documentURI}`))"""


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    needs("Chromium", chromium)
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture(scope="package")
def site(browser, tmp_path_factory):
    """One running installation that the browser tests share. Each adds users of its own."""
    with Installation(tmp_path_factory.mktemp("site")) as installation:
        yield installation


@pytest.fixture
def new_page(browser):
    """Opens a page in a fresh profile. The test fails if any page has a script error, breaks the
    content security policy or calls another host.
    """
    contexts, faults = [], []

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}, **options})
        context.set_default_timeout(PATIENCE_MS)
        contexts.append(context)
        # On the context, so that further tabs are watched too.
        context.add_init_script(REPORT_VIOLATIONS)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        context.on("request", lambda request: request.url.startswith("http://127.0.0.1") or faults.append(request.url))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def sign_in(site, new_page):
    def signed_in(username):
        page = new_page()
        page.goto(f"{site.url}/sign-in/")
        page.fill("[name=username]", username)
        page.fill("[name=password]", PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url(f"{site.url}/")
        return page

    return signed_in
