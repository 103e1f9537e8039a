"""From a pasted record and a sheet to confirmed stages, by keyboard."""

import openpyxl
from playwright.sync_api import expect

EARLY = "右肺上叶腺癌，肿瘤最大径1.6cm，淋巴结未见转移。"
SHEET = "病历号,年份,病历\n001,2020,左肺下叶鳞癌，pT1bN0M0。\n002,2025,胃癌术后复查。\n003,2025,右肺腺癌，pT3N0M0。\n"


def chosen(page):
    return page.eval_on_selector_all(".choices :checked", "radios => radios.map(radio => radio.value).join(' ')")


def test_paste_correct_by_keyboard_undo_and_export(site, sign_in, tmp_path):
    site.add_users(oncologist=["doctor"])
    page = sign_in("oncologist")
    page.get_by_role("link", name="分期", exact=True).click()
    page.fill("[name=text]", EARLY)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".suggestion")).to_contain_text("IA2期 T1b N0 M0 (推定)")
    expect(page.locator(".record mark.of-t").first).to_contain_text("1.6cm")
    page.wait_for_load_state()
    page.keyboard.press("Enter")
    expect(page.locator("#chosen")).to_have_text("IA2")

    for keys, expected in {
        "tis": "Tis N0 M0 0",
        "t1mi": "T1mi N0 M0 IA1",
        "m1c2": "T1mi N0 M1c2 IVB",
        "t1m0": "T1 N0 M0 IA",
        "t2": "T2 N0 M0 ",
        "an2b": "T2a N2b M0 IIIB",
        "g2a": "T2a N2b M0 IIA",
    }.items():
        page.keyboard.type(keys)
        assert chosen(page) == expected
    expect(page.locator("#misfit")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("不符")
    page.keyboard.type("t-n-")
    page.reload()
    expect(page.locator("#chosen")).to_have_text("IIA")
    page.locator("body").dispatch_event("keydown", {"key": "Enter", "code": "Enter", "keyCode": 229})
    page.keyboard.press("Enter")
    expect(page.get_by_text("已全部审核完毕")).to_be_visible()
    page.keyboard.press("u")
    expect(page.locator("#chosen")).to_have_text("IA2")
    page.keyboard.press("Enter")
    expect(page.get_by_text("已全部审核完毕")).to_be_visible()

    (tmp_path / "肺癌.csv").write_text(SHEET, encoding="gb18030")
    page.get_by_role("link", name="批量上传").click()
    page.set_input_files("[name=file]", tmp_path / "肺癌.csv")
    page.get_by_role("button", name="上传").click()
    page.get_by_role("button", name="导入并分期").click()
    expect(page.locator(".draft .answer")).to_have_count(3)
    results = page.url
    page.get_by_role("link", name="审核").click()
    expect(page.locator("#chosen")).to_have_text("IA2")
    page.keyboard.type("n1")
    assert chosen(page) == "T1b N1 M0 IIB", "IIA in the 9th edition, but this record is from 2020"
    page.keyboard.press("Enter")
    expect(page.locator(".record")).to_contain_text("胃癌")
    page.keyboard.press("w")
    expect(page.locator(".record")).to_contain_text("右肺腺癌")
    page.keyboard.press("s")
    expect(page.get_by_text("您跳过的")).to_be_visible()

    page.goto(results)
    with page.expect_download() as download:
        page.get_by_role("button", name="下载工作簿").click()
    download.value.save_as(tmp_path / "out.xlsx")
    assert [
        (row[0], row[4], row[10]) for row in openpyxl.load_workbook(tmp_path / "out.xlsx").worksheets[0].values
    ] == [
        ("病历号", "最终亚分期", "分期状态"),
        ("001", "IIB", "已确认"),
        ("002", None, "已确认：不适用分期"),
        ("003", None, "待审核"),
    ]
    assert "腺癌" not in site.log.read_text()
