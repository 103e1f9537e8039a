from clinic.accounts.actions import first_admin_token
from clinic.accounts.models import AuditEntry, people

PASSWORDS = {"password1": "杏林-only-for-tests", "password2": "杏林-only-for-tests"}


def test_the_first_link_works_once(client):
    link = f"/welcome/{first_admin_token()}/"
    assert client.get("/welcome/guess/").status_code == 404
    assert client.post(link, {"username": "first", "password1": "12345678", "password2": "12345678"}).status_code == 422
    assert client.post(link, {"username": "first", **PASSWORDS}).status_code == 302
    assert "admin" in people().get().roles
    assert client.post(link, {"username": "second", **PASSWORDS}).status_code == 404


def test_an_admin_adds_a_user_and_disabling_ends_her_session(visit, admin):
    visit(admin).post("/users/new/", {"username": "new", "roles": ["doctor"], **PASSWORDS})
    user = people().get(username="new")
    her_browser = visit(user)
    assert her_browser.get("/").status_code == 200
    visit(admin).post(f"/users/{user.pk}/", {"roles": ["doctor"]})
    assert her_browser.get("/").status_code == 302
    assert list(AuditEntry.objects.filter(actor=admin).order_by("pk").values_list("action", flat=True)) == [
        "create_user",
        "disable_user",
    ]


def test_an_admin_cannot_lock_herself_out(visit, admin):
    assert visit(admin).post(f"/users/{admin.pk}/", {"roles": ["doctor"], "is_active": "on"}).status_code == 422


def test_chinese_is_the_default_and_english_a_switch_errors_included(client):
    assert "页面不存在" in client.get("/nowhere/", headers={"Accept-Language": "en"}).text
    client.post("/language/", {"language": "en"})
    assert "There is no such page" in client.get("/nowhere/").text


def test_a_step_after_signing_out_leads_back_to_the_same_page(client):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/review/1/"}
    assert client.post("/review/1/step/", headers=headers)["HX-Redirect"] == "/sign-in/?next=/review/1/"
