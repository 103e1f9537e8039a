import ssl
import subprocess

import pytest
from django.core.management.base import CommandError

from clinic.home.certificates import server_certificate


@pytest.fixture(autouse=True)
def _scratch(settings, tmp_path):
    settings.DATA_DIR = tmp_path


def verifies(authority, certificate, *name):
    command = ["openssl", "verify", "-x509_strict", "-purpose", "sslserver", "-CAfile", authority, *name, certificate]
    return subprocess.run(command, capture_output=True).returncode == 0


def test_the_authority_lasts_until_the_names_change(settings):
    settings.PUBLIC_HOSTS = ["xinglin.example", "192.0.2.7", "[2001:db8::7]"]
    issued = server_certificate()
    authority, certificate = issued.authority.read_text(), issued.chain.read_text()
    for name in (["-verify_hostname", "xinglin.example"], ["-verify_ip", "192.0.2.7"], ["-verify_ip", "2001:db8::7"]):
        assert verifies(issued.authority, issued.chain, *name)
    assert issued.key.stat().st_mode & 0o077 == 0
    assert server_certificate().authority.read_text() == authority
    assert issued.chain.read_text() != certificate
    settings.PUBLIC_HOSTS = ["192.0.2.8"]
    assert server_certificate().authority.read_text() != authority
    assert verifies(issued.authority, issued.chain, "-verify_ip", "192.0.2.8")


def test_the_authority_cannot_vouch_for_another_site(settings, tmp_path):
    settings.PUBLIC_HOSTS = ["xinglin.example"]
    folder = server_certificate().authority.parent
    for name, trusted in (("DNS:xinglin.example", True), ("DNS:bank.example", False), ("IP:192.0.2.7", False)):
        (folder / "other.cnf").write_text(f"subjectAltName = {name}\nauthorityKeyIdentifier = keyid")
        sign = "x509 -req -in server.csr -CA authority.crt -CAkey authority.key -set_serial 1 -extfile other.cnf"
        subprocess.run(["openssl", *sign.split(), "-out", "other.crt"], cwd=folder, check=True, capture_output=True)
        assert verifies(folder / "authority.crt", folder / "other.crt") == trusted


def test_the_hospitals_own_certificate_is_used_if_its_key_fits(settings):
    issued = server_certificate()
    settings.TLS_CERTIFICATE, settings.TLS_KEY = str(issued.chain), str(issued.key)
    own = server_certificate()
    ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(own.chain, own.key)
    assert own.authority is None
    settings.TLS_KEY = str(issued.key.with_name("authority.key"))
    with pytest.raises(CommandError, match="XINGLIN_TLS_KEY"):
        server_certificate()


@pytest.mark.parametrize("host", ["*", "xinglin.example:8000", "https://xinglin.example"])
def test_what_no_certificate_can_name_is_refused(settings, host):
    settings.PUBLIC_HOSTS = [host]
    with pytest.raises(CommandError, match="XINGLIN_HOSTS"):
        server_certificate()
