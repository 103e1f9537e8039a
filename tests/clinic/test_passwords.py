from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.utils import timezone

from clinic.accounts.models import AuditEntry, User
from tests.clinic.sign_in_steps import GOOD, is_in, logged, new_password, sign_in

CONTINUE = "/sign-in/continue/"


@pytest.mark.parametrize(
    "password", ["Sh0rt-one", "onlysmallletters", "letters4and5digits", "Password123", "Zhangwei-1"]
)
def test_weak_passwords_are_refused(password):
    with pytest.raises(ValidationError):
        validate_password(password, User(username="zhangwei"))


@pytest.mark.parametrize("password", [GOOD, "春眠不觉晓，2处闻啼鸟", "correct horse 9 staple"])
def test_varied_passwords_are_taken(password):
    assert validate_password(password, User(username="zhangwei")) is None


def test_a_password_that_an_admin_chose_must_be_changed_first(visit, admin):
    first = "Given-by-admin-1"
    visit(admin).post("/users/new/", {"username": "new", "roles": ["doctor"], "password1": first, "password2": first})
    client, page = sign_in("new", first)
    assert "An administrator set this password" in page.text
    assert not is_in(client)
    assert "differs from the present one" in client.post(CONTINUE, new_password(first)).text
    assert client.post(f"{CONTINUE}?next=/jobs/", new_password())["Location"] == "/jobs/"
    assert is_in(client) and is_in(sign_in("new", GOOD)[0])


def test_a_short_password_is_refused_in_chinese(visit, admin, doctor):
    client = visit(admin)
    client.cookies["django_language"] = "zh-hans"
    for path in (f"/users/{doctor.pk}/password/", "/users/new/", "/account/password/"):
        page = client.post(path, new_password("Sh0rt") | {"password1": "Sh0rt", "password2": "Sh0rt"}).text
        assert "密码太短" in page and "too short" not in page


def test_a_reset_ends_sessions_and_half_finished_sign_ins(visit, admin, doctor):
    working, _ = sign_in("doctor")
    visit(admin).post(f"/users/{doctor.pk}/password/", new_password("Given-by-admin-1"))
    half_in, _ = sign_in("doctor", "Given-by-admin-1")
    visit(admin).post(f"/users/{doctor.pk}/password/", new_password("Given-by-admin-2"))
    half_in.post(CONTINUE, new_password())
    assert not any(map(is_in, [working, half_in, sign_in("doctor", GOOD)[0]]))


def test_passwords_expire_only_when_asked_to(doctor, settings):
    User.objects.update(password_changed=timezone.now() - timedelta(days=91))
    assert is_in(sign_in("doctor")[0])
    settings.PASSWORD_DAYS = 90
    client, page = sign_in("doctor")
    assert "has expired" in page.text and not is_in(client)
    client.post(CONTINUE, new_password())
    assert is_in(sign_in("doctor", GOOD)[0])


def test_changing_a_password_needs_the_present_one_and_guesses_count(visit, doctor):
    client = visit(doctor)
    assert client.post("/account/password/", {"password": "x", **new_password()}).status_code == 302
    assert is_in(client)
    assert "differs" not in client.post("/account/password/", {"password": "wrong", **new_password()}).text
    assert [client.post("/account/password/", {"password": "no"}).status_code for _ in range(9)] == [422] * 8 + [429]


@pytest.mark.parametrize("remedy", ["unlock", "password"])
def test_guessing_locks_an_account_until_an_admin_helps(visit, admin, doctor, remedy):
    assert [sign_in(name, "guess")[1].status_code for name in ["doctor", "DOCTOR"] * 5] == [422] * 9 + [429]
    assert sign_in("doctor")[1].status_code == 429
    assert logged(actor=doctor) == ["sign_in_failed"] * 10 + ["locked_out"]
    assert "Locked" in visit(admin).get("/users/").text
    visit(admin).post(f"/users/{doctor.pk}/{remedy}/", new_password())
    assert "Locked" not in visit(admin).get("/users/").text
    assert sign_in("doctor", "x" if remedy == "unlock" else GOOD)[1].status_code == 200


def test_a_password_typed_as_a_name_is_stored_nowhere(doctor, caplog):
    sign_in("My-secret-9", "doctor")
    assert AuditEntry.objects.get(action="sign_in_failed").detail == {"address": "127.0.0.1", "unknown_name": True}
    assert AccessAttempt.objects.exists()
    assert "secret" not in repr([*AuditEntry.objects.values(), *AccessAttempt.objects.values(), caplog.text]).lower()


@pytest.mark.parametrize("username, password", [("", ""), ("a\0", "x"), ("doctor", "\0"), ("a" * 999, "x" * 9999)])
def test_bad_input_is_refused(doctor, username, password):
    assert sign_in(username, password)[1].status_code == 422


@pytest.mark.parametrize("elsewhere", ["https://other.invalid/", "//other.invalid/", "/\\other.invalid", "home:home"])
def test_signing_in_leads_to_no_other_site(client, doctor, elsewhere):
    response = client.post("/sign-in/", {"username": "doctor", "password": "x"}, query_params={"next": elsewhere})
    assert response["Location"] == "/"
