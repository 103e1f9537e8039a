"""An abandoned screen clears itself, and only its owner finds her input afterwards."""

import pytest
from playwright.sync_api import expect

from tests.installation import PASSWORD

UNSENT = "右肺上叶肿块，尚未提交"
# Moves the server's idea of her last activity back, as if she had walked away.
AGE_SESSIONS = """
from django.contrib.sessions.backends.db import SessionStore
session = SessionStore({key!r})
session["last_active"] -= 900
session.save()
"""


@pytest.fixture(scope="module", autouse=True)
def _users(site):
    site.add_users(away=["doctor", "researcher", "expert", "admin"], nextshift=["doctor", "researcher"])


def enter(page, username):
    page.fill("[name=username]", username)
    page.fill("[name=password]", PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator(".account")).to_contain_text(username)


def skip_ahead(page, minutes):
    page.clock.set_system_time(page.evaluate("Date.now()") / 1000 + 60 * minutes)


def end_session(page):
    page.context.clear_cookies(name="sessionid")
    skip_ahead(page, 2)
    page.wait_for_url("**/sign-in/**")


def test_an_abandoned_screen_clears_and_only_she_finds_her_input(site, sign_in):
    page = sign_in("away")
    page.goto(f"{site.url}/staging/?q=zhangwei")
    page.fill("[name=text]", UNSENT)
    page.locator("[name=cleared]").click()
    ticked = page.is_checked("[name=cleared]")
    with page.expect_response(lambda response: response.request.method == "POST" and "/session/" in response.url):
        skip_ahead(page, 1)

    key = next(cookie["value"] for cookie in page.context.cookies() if cookie["name"] == "sessionid")
    site.manage("shell", "--no-imports", "-c", AGE_SESSIONS.format(key=key))
    skip_ahead(page, 15)
    expect(page.get_by_text("您已退出登录")).to_be_visible()
    left_behind = page.url + page.content() + page.evaluate("JSON.stringify(sessionStorage)")
    assert "右肺" not in left_behind and "zhangwei" not in left_behind

    enter(page, "nextshift")
    page.wait_for_load_state()
    expect(page.locator("[name=text]")).to_have_value("")
    page.get_by_role("button", name="退出").click()

    page.goto(f"{site.url}/staging/")
    enter(page, "away")
    expect(page.locator("[name=text]")).to_have_value(UNSENT)
    assert page.is_checked("[name=cleared]") == ticked and page.url.endswith("?q=zhangwei")


def test_choices_are_kept_and_passwords_are_not(site, sign_in):
    page = sign_in("away")
    page.goto(f"{site.url}/users/new/")
    page.fill("[name=name]", "新同事")
    page.check("[value=expert]")
    page.fill("[name=password1]", PASSWORD)
    end_session(page)
    enter(page, "away")
    expect(page.locator("[name=name]")).to_have_value("新同事")
    expect(page.locator("[value=expert]")).to_be_checked()
    expect(page.locator("[name=password1]")).to_have_value("")


def test_a_form_sent_just_too_late_is_kept(site, sign_in):
    page = sign_in("away")
    page.goto(f"{site.url}/staging/")
    page.fill("[name=text]", UNSENT)
    page.context.clear_cookies(name="sessionid")
    page.keyboard.press("Control+Enter")
    enter(page, "away")
    expect(page.locator("[name=text]")).to_have_value(UNSENT)


def test_the_screen_clears_when_the_server_cannot_be_asked(site, sign_in):
    page = sign_in("away")
    page.goto(f"{site.url}/staging/")
    page.fill("[name=text]", UNSENT)
    page.route("**/session/", lambda route: route.abort())
    page.route("**/sign-in/**", lambda route: route.fulfill(status=204))
    skip_ahead(page, 16)
    expect(page.locator("[name=text]")).to_be_hidden()


def test_every_role_fits_on_one_line_in_both_languages(sign_in):
    page = sign_in("away")
    for other_language in ("English", "中文"):
        assert page.locator(".top").bounding_box()["height"] < 50
        with page.expect_navigation():
            page.get_by_role("button", name=other_language).click()
