from playwright.sync_api import expect


def test_paste_edit_approve_and_print(site, sign_in):
    site.add_users(simplifier=["doctor"])
    page = sign_in("simplifier")
    page.goto(f"{site.url}/simplify/")
    page.fill("[name=text]", "患者纳差。\n\n口服阿司匹林100mg qd。")
    page.keyboard.press("Control+Enter")
    boxes = page.locator("[name=texts]")
    expect(boxes.first).to_have_value("患者纳差（胃口差）。")

    boxes.last.fill("口服阿司匹林10mg，每天一次。")
    expect(page.locator(".warnings .changed").first).to_contain_text("10mg")
    page.reload()
    expect(boxes.last).to_have_value("口服阿司匹林10mg，每天一次。")
    page.keyboard.press("Control+Enter")
    expect(page.locator("[name=acknowledged]")).to_be_visible()

    boxes.last.fill("口服阿司匹林100mg，每天一次。")
    expect(page.locator("#added-1 ins")).to_contain_text("每天一次")
    expect(page.locator(".warnings .changed")).to_have_count(0)
    page.keyboard.press("Control+Enter")
    page.click("#handout")
    expect(page.locator(".passage").first).to_have_text("患者纳差（胃口差）。 口服阿司匹林100mg，每天一次。")
    expect(page.locator(".label")).to_contain_text("simplifier")
