"""From a pasted message to an approved reply and the next turn, by keyboard."""

from playwright.sync_api import expect


def test_paste_pick_edit_approve_and_continue(site, sign_in):
    site.add_users(internist=["doctor"])
    page = sign_in("internist")
    page.get_by_role("link", name="问诊", exact=True).click()
    page.wait_for_load_state()
    page.fill("[name=text]", "咳嗽三天，不发烧")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".draft")).to_have_count(3)
    expect(page.locator(".findings .flagged")).to_have_text("咳嗽")
    expect(page.locator(".draft .triple").first).to_contain_text("症状")

    page.keyboard.press("2")
    page.keyboard.insert_text("多喝水。")
    written = page.locator(".draft button span").nth(1).inner_text() + "多喝水。"
    page.reload()
    expect(page.locator("#reply textarea")).to_have_value(written)
    page.keyboard.press("e")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".turns .doctor p")).to_have_text(written)

    page.wait_for_load_state()
    page.keyboard.press("m")
    page.keyboard.insert_text("今天痰里带血")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert").first).to_contain_text("咯血")
    expect(page.locator(".draft").first).to_contain_text("急诊")
    expect(page.locator("#reply textarea")).to_have_value("")
    expect(page.locator("[data-key=KeyM]")).to_have_value("")
