"""The demo command, and every page of every role in the installation that it fills."""

import os
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.crawling import building_blocks, crawl, url_name
from tests.clinic.test_access import every_url
from tests.installation import PASSWORD, Installation

pytestmark = pytest.mark.skipif("DATABASE_URL" in os.environ, reason="The pages are the same on every database")

WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], "reporter": "no-passes", "preload": False}
WARD_SCREEN, TABLET = {"width": 1366, "height": 768}, {"width": 768, "height": 1024}
FINGER_PIXELS = 44
NOT_PAGES = {
    "downloads": "records:sample records:export staging:sample staging:export cases:export simplify:export"
    " scoring:export training:download accounts:export_audit",
    "parts of a page": "jobs:progress terms:search terms:coverage staging:coverage cases:arrivals replies:drafts"
    " training:losses",
    "redirects": "scoring:resume simplify:queue replies:queue accounts:language",
    "for programs": "home:live home:ready home:metrics accounts:session",
    "the shared form, on an installation without accounts": "accounts:first_admin",
    "the shared form, for an account with a second factor": "accounts:recovery_codes",
}
SMALL_TARGETS = """(least) => [...document.querySelectorAll("main :is(button, .button, label:has(input))")]
    .filter((element) => element.checkVisibility())
    .filter((element) => Math.min(element.offsetWidth, element.offsetHeight) < least)
    .map((element) => element.outerHTML)"""


class Demonstration(Installation):
    def fill(self):
        self.password = re.search(r"Password: (\S+)", self.manage("demo", "--no-training").stdout)[1]

    def sign_in(self, page, username, password=None):
        page.goto(f"{self.url}/sign-in/")
        page.fill("[name=username]", username)
        page.fill("[name=password]", password or self.password)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        return page


@pytest.fixture(scope="module")
def demonstration(browser, tmp_path_factory):
    site = Demonstration(tmp_path_factory.mktemp("demonstration"))
    site.fill()
    site.start("--no-workers", "--web-processes", "1")
    yield site
    site.stop()


@pytest.fixture(scope="module")
def unlinked_paths(demonstration):
    """Puts the demonstration to use, so the tests of the untouched one come first."""
    return demonstration.call("tests.browser.unfinished_work:add")


def test_the_demonstration_gives_every_role_work_and_a_second_run_only_changes_the_password(demonstration, new_page):
    first_password = demonstration.password
    demonstration.fill()
    assert demonstration.password != first_password

    doctor = demonstration.sign_in(new_page(), "demo-doctor").locator(".tasks")
    for waiting in ("有危险信号的问诊", "症状", "肺癌分期", "通俗", "回复"):
        expect(doctor).to_contain_text(waiting)
    researcher = demonstration.sign_in(new_page(), "demo-researcher")
    for name in ("演示病历.xlsx", "演示分期.csv", "演示文本.tsv", "肺癌演示"):
        expect(researcher.get_by_role("link", name=name)).to_have_count(1)
    expect(demonstration.sign_in(new_page(), "demo-expert").get_by_role("link", name="开始评分")).to_have_count(1)


def test_the_demo_command_refuses_an_installation_in_use(demonstration, unlinked_paths, new_page):
    refused = demonstration.manage("demo", "--no-training", check=False)
    assert refused.returncode == 1 and "in use" in refused.stderr
    assert demonstration.sign_in(new_page(), "demo").url == f"{demonstration.url}/"


def test_every_page_passes_wcag_and_fits_a_tablet(demonstration, unlinked_paths, new_page):
    axe, url, faults, checked, visited = Axe(), demonstration.url, [], set(), set()

    def check(page):
        visited.add(url_name(page.url))
        for rule in axe.run(page, options=WCAG).response["violations"]:
            faults.append((page.url, rule["id"], [node["html"][:150] for node in rule["nodes"][:3]]))
        page.set_viewport_size(TABLET)
        if page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth"):
            faults.append((page.url, "wider than a tablet"))
        page.set_viewport_size(WARD_SCREEN)

    page = new_page()
    check(demonstration.sign_in(page, "nobody"))
    check(demonstration.sign_in(page, "recruit", PASSWORD))
    check(demonstration.sign_in(page, "no-role", PASSWORD))
    for username in ("demo", "demo-doctor", "demo-researcher", "demo-expert", "demo-admin"):
        page = demonstration.sign_in(new_page(), username)
        starts = ["/", *unlinked_paths, "/account/second-factor/remove/"] if username == "demo" else ["/"]
        for path, name, html in crawl(page, url, starts):
            if not (blocks := building_blocks(name, html)) <= checked:
                checked |= blocks
                page.goto(url + path)
                if name == "api:docs":
                    expect(page.locator(".opblock").first).to_be_visible()
                check(page)
    assert not faults, "\n".join(map(str, faults))

    page = demonstration.sign_in(new_page(), "demo")
    accounted_for = visited | set(" ".join(NOT_PAGES.values()).split())
    unvisited = [(name, path) for name, path in every_url() if name not in accounted_for]
    assert [name for name, path in unvisited if page.request.get(url + path).status != 405] == []


def test_reviewing_and_rating_work_by_touch(demonstration, unlinked_paths, new_page):
    page = new_page(viewport=TABLET, has_touch=True)

    def open_from_home(link):
        page.goto(demonstration.url)
        with page.expect_navigation():
            link.tap()
        assert page.evaluate(SMALL_TARGETS, FINGER_PIXELS) == []

    demonstration.sign_in(page, "demo-doctor")
    for queue, choice in (("症状", "#options .option"), ("肺癌分期", ".choices.of-n label")):
        open_from_home(page.locator(".tasks").get_by_role("link", name=queue))
        page.locator(choice).nth(1).tap()
        page.locator("#step [value=save]").tap()
        expect(page.get_by_role("button", name="撤销")).to_be_visible()
    for queue in ("通俗", "回复", "肺癌演示"):
        open_from_home(page.locator(".tasks").get_by_role("link", name=queue))

    page.context.clear_cookies()
    demonstration.sign_in(page, "demo-expert")
    for taps in (["[value=left]"], ["[name=left_ticks]", "[value=totals]"]):
        open_from_home(page.get_by_role("link", name="开始评分").first)
        for target in taps:
            page.locator(target).first.tap()
        expect(page.locator("progress")).to_have_attribute("value", "1")
