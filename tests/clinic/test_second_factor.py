import re
from base64 import b32decode
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone
from django_otp.oath import TOTP

from clinic.accounts.models import SecondFactor
from tests.clinic.sign_in_steps import is_in, logged, new_password, sign_in

CONTINUE = "/sign-in/continue/"


class Phone:
    """An authenticator app, on a clock that the server shares and the test moves."""

    def __init__(self):
        self.now = timezone.now()

    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)

    def code(self):
        totp = TOTP(self.key)
        totp.time = self.now.timestamp()
        return f"{totp.token():06}"

    def enrol(self, client, path="/account/second-factor/"):
        self.key = b32decode(re.search(r'id="key">(\w+)', client.get(path).text)[1])
        page = client.post(path, {"password": "x", "code": self.code()})
        self.recovery_codes = re.findall(r"<li>([\w-]{19})</li>", page.text)
        self.wait(30)


@pytest.fixture
def phone(monkeypatch):
    phone = Phone()
    monkeypatch.setattr(timezone, "now", lambda: phone.now)
    return phone


def enters(username, code):
    client, _ = sign_in(username)
    client.post(CONTINUE, {"code": code})
    return is_in(client)


def test_between_password_and_code_the_browser_is_a_stranger(visit, admin, phone):
    phone.enrol(visit(admin))
    client, page = sign_in("admin", path="/sign-in/?next=/users/")
    assert client.get("/session/").json()["user"] is None
    assert client.get("/users/")["Location"].startswith("/sign-in/")
    assert client.post(page.redirect_chain[-1][0], {"code": phone.code()})["Location"] == "/users/"
    assert logged(actor=admin) == ["add_second_factor", "sign_in"]


def test_setting_up_needs_the_password_and_a_working_app(visit, doctor, phone):
    client = visit(doctor)
    phone.key = b32decode(re.search(r'id="key">(\w+)', client.get("/account/second-factor/").text)[1])
    for form in ({"password": "wrong", "code": phone.code()}, {"password": "x", "code": "12345"}):
        assert client.post("/account/second-factor/", form).status_code == 422
    assert not SecondFactor.objects.exists()


def test_a_code_works_once_and_only_for_a_while(visit, doctor, phone):
    phone.enrol(visit(doctor))
    assert [enters("doctor", phone.code()) for _ in range(2)] == [True, False]
    phone.wait(30)
    old = phone.code()
    phone.wait(90)
    assert not enters("doctor", old)
    phone.wait(30)
    assert enters("doctor", " ".join(chr(ord(digit) + 0xFEE0) for digit in phone.code()))


def test_recovery_codes_work_once_and_can_be_replaced(visit, doctor, phone):
    phone.enrol(visit(doctor))
    first, second, *rest = phone.recovery_codes
    assert len(rest) == 8 and first[:4] + first[5:9] not in repr(list(SecondFactor.objects.values())).replace("-", "")
    assert [enters("doctor", first.upper()) for _ in range(2)] == [True, False]
    page = visit(doctor).post("/account/recovery-codes/", {"password": "x"})
    phone.wait(10)
    assert not enters("doctor", second)
    phone.wait(10)
    assert enters("doctor", re.search(r"<li>([\w-]{19})</li>", page.text)[1])


def test_each_wrong_guess_doubles_the_wait_in_every_browser(visit, admin, doctor, phone):
    phone.enrol(visit(doctor))
    for seconds in (0, 1, 2, 4, 8):
        phone.wait(seconds)
        assert not enters("doctor", "²wrong")
    assert "Seconds left: 16" in sign_in("doctor")[0].post(CONTINUE, {"code": phone.code()}).text
    assert logged(actor=doctor).count("wrong_code") == 5
    assert "Locked" in visit(admin).get("/users/").text
    visit(admin).post(f"/users/{doctor.pk}/unlock/")
    assert enters("doctor", phone.code())


def test_a_reset_password_does_not_skip_the_code(visit, admin, doctor, phone):
    phone.enrol(visit(doctor))
    visit(admin).post(f"/users/{doctor.pk}/password/", new_password("Given-by-admin-1"))
    client, _ = sign_in("doctor", "Given-by-admin-1")
    assert client.post(CONTINUE, new_password()).status_code == 422
    client.post(CONTINUE, {"code": phone.code()})
    assert not is_in(client)
    client.post(CONTINUE, new_password())
    assert is_in(client)


@pytest.mark.parametrize("policy, doctor_is_asked", [("admins", False), ("everyone", True)])
def test_a_compulsory_factor_is_set_up_before_anything_else(settings, admin, doctor, phone, policy, doctor_is_asked):
    settings.SECOND_FACTOR = policy
    assert is_in(sign_in("doctor")[0]) is not doctor_is_asked
    client, _ = sign_in("admin")
    assert not is_in(client)
    phone.enrol(client, CONTINUE)
    assert is_in(client) and len(phone.recovery_codes) == 10


def test_she_or_an_admin_can_remove_it(visit, admin, doctor, phone):
    phone.enrol(visit(doctor))
    phone.enrol(visit(admin))
    visit(admin).post(f"/users/{doctor.pk}/second-factor/")
    assert is_in(sign_in("doctor")[0])
    visit(admin).post(f"/users/{admin.pk}/second-factor/")
    visit(admin).post("/account/second-factor/remove/", {"password": "wrong"})
    assert not is_in(sign_in("admin")[0])
    visit(admin).post("/account/second-factor/remove/", {"password": "x"})
    assert is_in(sign_in("admin")[0])


def test_the_command_lets_in_an_admin_who_lost_everything(visit, admin, phone):
    phone.enrol(visit(admin))
    for _ in range(10):
        sign_in("admin", "forgotten")
    call_command("recover", "admin", stdout=(printed := StringIO()))
    client, _ = sign_in("admin", printed.getvalue().split()[-1])
    assert not is_in(client)
    client.post(CONTINUE, new_password())
    assert is_in(client)
    with pytest.raises(CommandError, match="no enabled account"):
        call_command("recover", "nobody")
