from playwright.sync_api import expect


def test_a_new_token_converts_a_batch_from_the_reference_page(site, sign_in):
    site.add_users(integrator=["researcher"])
    page = sign_in("integrator")
    page.goto(f"{site.url}/api/tokens/")
    page.fill("[name=name]", "电子病历系统")
    page.keyboard.press("Enter")
    token = page.input_value("#secret")

    page.goto(f"{site.url}/api/docs/")
    page.click("button.authorize")
    page.fill("#auth-bearer-value", token)
    page.click(".modal-btn.authorize")
    page.click(".btn-done")
    operation = page.locator("#operations-conversions-convert")
    operation.locator(".opblock-summary-control").click()
    operation.locator(".try-out__btn").click()
    operation.get_by_placeholder("vocabulary_id").fill("1")
    operation.get_by_placeholder("wait").fill("50")
    operation.locator("textarea").fill('{"texts": ["小便黄"]}')
    operation.locator(".execute").click()
    expect(operation.locator(".live-responses-table")).to_contain_text("尿黄")
