import socket
from io import StringIO

import pytest
from django.core.management import call_command

from clinic.accounts.directory import DirectoryBackend
from clinic.accounts.models import people
from tests.clinic.sign_in_steps import is_in, logged, new_password, sign_in
from tests.programs import needs
from tests.slapd import BASE, SLAPD, password_of, slapd

HER_PASSWORD = password_of("wang")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    needs("slapd", SLAPD)
    with slapd(tmp_path_factory.mktemp("slapd")) as running:
        yield running


@pytest.fixture(autouse=True)
def _configured(settings, server, admin):
    settings.LDAP_URL, settings.LDAP_BASE, settings.LDAP_CA_FILE = server.secure, BASE, server.certificate
    settings.LDAP_BIND_DN, settings.LDAP_BIND_PASSWORD = f"uid=reader,{BASE}", password_of("reader")
    settings.LDAP_USERNAME_ATTRIBUTE, settings.LDAP_FILTER = "uid", "(ou=ward)"


@pytest.mark.parametrize("url", ["secure", "plain"])
def test_a_newcomer_gets_one_account_with_no_roles(settings, server, url):
    settings.LDAP_URL = getattr(server, url)
    for spelling in ("WANG", "wang"):
        client, _ = sign_in(spelling, HER_PASSWORD)
        assert is_in(client) and client.get("/jobs/").status_code == 403
    user = people().get(from_directory=True)
    assert (user.username, user.name, user.roles, user.has_usable_password()) == ("wang", "wang 医生", [], False)


@pytest.mark.parametrize(
    "username, password",
    [
        ("wang", "wrong"),
        ("wang", ""),
        ("wang", "\N{SOFT HYPHEN}"),
        ("wan*", HER_PASSWORD),
        ("wang)(uid=*", HER_PASSWORD),
        ("ｗang", HER_PASSWORD),
        ("nobody", HER_PASSWORD),
        ("chen", password_of("chen")),
    ],
)
def test_nothing_else_is_admitted(username, password):
    assert DirectoryBackend().authenticate(None, username, password) is None
    assert not people().filter(from_directory=True).exists()


def test_a_local_account_is_not_taken_over(doctor):
    assert not any(is_in(sign_in(name, password_of("doctor"))[0]) for name in ("doctor", "Doctor"))
    assert is_in(sign_in("doctor")[0])


def test_disabling_lockout_and_the_second_factor_still_apply(settings):
    settings.SECOND_FACTOR = "everyone"
    client, page = sign_in("wang", HER_PASSWORD)
    assert "Set up a second factor" in page.text and not is_in(client)
    settings.SECOND_FACTOR = "optional"
    people().filter(username="wang").update(is_active=False)
    assert not is_in(sign_in("wang", HER_PASSWORD)[0])
    people().update(is_active=True)
    for name in ("wang", "Wang", "WANG") * 3:
        sign_in(name, "guess")
    assert sign_in("wanG", HER_PASSWORD)[1].status_code == 429


@pytest.mark.parametrize("url", ["secure", "plain"])
@pytest.mark.parametrize("fault", ["unknown authority", "another name"])
def test_an_unverified_server_is_refused(settings, server, url, fault):
    settings.LDAP_URL = getattr(server, url)
    if fault == "another name":
        settings.LDAP_URL = settings.LDAP_URL.replace("127.0.0.1", "localhost")
    else:
        settings.LDAP_CA_FILE = ""
    assert "directory did not answer" in sign_in("wang", HER_PASSWORD)[1].text


def test_encryption_can_be_given_up_on_purpose(settings, server):
    settings.LDAP_URL, settings.LDAP_CA_FILE, settings.LDAP_UNENCRYPTED = server.plain, "", True
    assert is_in(sign_in("wang", HER_PASSWORD)[0])


def test_an_unusable_directory_counts_against_nobody_and_spares_local_accounts(settings, caplog):
    settings.LDAP_BIND_PASSWORD = "outdated"
    assert "directory did not answer" in sign_in("wang", HER_PASSWORD)[1].text
    assert "XINGLIN_LDAP_BIND_DN was refused" in caplog.text
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.LDAP_URL = f"ldaps://127.0.0.1:{deaf.getsockname()[1]}"
        assert "directory did not answer" in sign_in("wang", HER_PASSWORD)[1].text
        assert is_in(sign_in("admin")[0])
    assert not logged(action="sign_in_failed")


def test_only_the_command_gives_her_a_local_password(visit, admin):
    sign_in("wang", HER_PASSWORD)
    user = people().get(username="wang")
    assert visit(admin).post(f"/users/{user.pk}/password/", new_password()).status_code == 422
    call_command("recover", "wang", "--local", stdout=(printed := StringIO()))
    assert not is_in(sign_in("wang", HER_PASSWORD)[0])
    assert "Change password" in sign_in("wang", printed.getvalue().split()[-1])[1].text
