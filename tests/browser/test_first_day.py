"""From the first start to a downloaded workbook, with a real server, real workers and the keyboard."""

import openpyxl
import psutil
from playwright.sync_api import expect

from tests.installation import PASSWORD, Installation

RECORDS = "病历号,症状\n001,小溲黄，脑壳昏沉，胸闷气短\n002,脑壳昏沉，胸闷气短，心里头毛焦火辣\n003,脑壳昏沉\n"


def upload(page, url, tmp_path, text):
    (tmp_path / "病案.csv").write_text(text, encoding="gb18030")
    page.goto(f"{url}/uploads/")
    page.set_input_files("[name=file]", tmp_path / "病案.csv")
    page.get_by_role("button", name="上传").click()
    page.get_by_role("button", name="导入并转换").click()
    expect(page.get_by_role("button", name="下载工作簿")).to_be_visible()
    expect(page.locator(".job")).to_have_count(0)


def open_queue(page):
    page.get_by_role("link", name="审核").click()
    expect(page.locator(".coverage-slot .bar")).to_be_visible()


def search_and_take(page, letters, term):
    page.keyboard.press("/")
    page.keyboard.type(letters)
    page.keyboard.press("Enter")
    expect(page.locator("#find")).to_have_value("")
    expect(page.locator("#options .option:has(:checked) .term").get_by_text(term, exact=True)).to_be_visible()


def test_first_start_upload_review_download_and_a_clean_stop(new_page, tmp_path):
    with Installation(tmp_path) as site:
        page, link = new_page(), site.first_admin_link
        page.goto(link)
        for name, value in {"username": "first", "password1": PASSWORD, "password2": PASSWORD}.items():
            page.fill(f"[name={name}]", value)
        page.keyboard.press("Enter")
        page.wait_for_url(f"{site.url}/")
        assert page.request.get(link).status == 404

        upload(page, site.url, tmp_path, RECORDS)
        results = page.url
        open_queue(page)
        wording = page.locator(".wording")
        expect(wording).to_have_text("脑壳昏沉")
        page.keyboard.press("n")
        expect(wording).to_have_text("胸闷气短")
        page.keyboard.press("u")
        expect(wording).to_have_text("脑壳昏沉")
        search_and_take(page, "touyun", "头晕")
        page.keyboard.press("Enter")

        expect(wording).to_have_text("胸闷气短")
        search_and_take(page, "xiongmen", "胸闷")
        search_and_take(page, "气短", "气短")
        page.keyboard.press("Enter")

        expect(wording).to_have_text("心里头毛焦火辣")
        page.keyboard.press("p")
        page.keyboard.press("Control+a")
        page.keyboard.insert_text("心中懊恼不宁")
        page.keyboard.press("Enter")
        expect(page.get_by_text("已全部审核完毕")).to_be_visible()
        expect(page.locator(".coverage")).to_contain_text("100.0%")

        page.goto(results)
        with page.expect_download() as download:
            page.get_by_role("button", name="下载工作簿").click()
        download.value.save_as(tmp_path / "out.xlsx")
        children = psutil.Process(site.process.pid).children(recursive=True)

    assert [(row[0], row[2]) for row in openpyxl.load_workbook(tmp_path / "out.xlsx").worksheets[0].values] == [
        ("病历号", "症状_标准术语"),
        ("001", "尿黄；头晕；胸闷；气短"),
        ("002", "头晕；胸闷；气短；心中懊恼不宁"),
        ("003", "头晕"),
    ]
    assert site.process.returncode == 0
    assert not [child for child in children if child.is_running()]
    assert "脑壳" not in site.log.read_text()


def test_input_survives_an_input_method_a_network_drop_and_signing_in_again(site, sign_in, tmp_path):
    site.add_users(ward=["doctor", "researcher"])
    page = sign_in("ward")
    upload(page, site.url, tmp_path, "症状\n脑壳昏沉\n")
    open_queue(page)
    search_and_take(page, "touyun", "头晕")

    steps = []
    page.on("request", lambda request: request.url.endswith("/step/") and steps.append(request))
    for composing in ({"isComposing": True}, {"keyCode": 229}):
        page.locator("body").dispatch_event("keydown", {"key": "Enter", "code": "Enter", **composing})
    page.route("**/step/", lambda route: route.abort())
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("您的输入仍在")
    assert len(steps) == 1

    page.unroute("**/step/")
    page.context.clear_cookies(name="sessionid")
    page.keyboard.press("Enter")
    page.fill("[name=username]", "ward")
    page.fill("[name=password]", PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("#options .option:has(:checked) .term")).to_have_text("头晕")
    page.keyboard.press("Enter")
    expect(page.get_by_text("已全部审核完毕")).to_be_visible()
