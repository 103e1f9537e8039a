from playwright.sync_api import expect


def test_a_job_that_ends_does_not_take_her_back_from_a_link(site, sign_in):
    site.add_users(hurried=["doctor"])
    page, held = sign_in("hurried"), {}
    page.route("**/poll/", lambda route: held.update(poll=route))
    page.route("**/vocabularies/", lambda route: held.update(link=route))
    with page.expect_request("**/poll/"):
        page.evaluate("void htmx.ajax('GET', '/poll/', 'main')")
    with page.expect_request("**/vocabularies/"):
        page.evaluate("""setTimeout(() => document.querySelector("nav a[href='/vocabularies/']").click())""")
    page.wait_for_timeout(100)
    held["poll"].fulfill(headers={"HX-Refresh": "true"})
    page.wait_for_timeout(500)
    held["link"].continue_()
    expect(page).to_have_url(f"{site.url}/vocabularies/", timeout=10_000)
