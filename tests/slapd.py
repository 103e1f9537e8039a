"""A private OpenLDAP server on loopback, with a self-signed certificate and a few made-up people."""

import shutil
import socket
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

from tests.services import free_port, wait_for

SLAPD = shutil.which("slapd") or shutil.which("slapd", path="/usr/sbin")
BASE = "dc=hospital,dc=test"
# Like Active Directory, it takes a name with an empty password as an anonymous bind.
CONFIGURATION = """
include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/inetorgperson.schema
allow bind_anon_dn
TLSCertificateFile {folder}/certificate.pem
TLSCertificateKeyFile {folder}/key.pem
database ldif
suffix "{base}"
directory {folder}/entries
access to attrs=userPassword by anonymous auth
access to * by users read
"""
PEOPLE = {"reader": "service", "wang": "ward", "doctor": "ward", "chen": "canteen"}


def password_of(username):
    return f"{username}-密码"


@contextmanager
def slapd(folder):
    (folder / "entries").mkdir()
    (folder / "slapd.conf").write_text(CONFIGURATION.format(folder=folder, base=BASE))
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=directory"
    subprocess.run([*certify.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=folder, check=True)
    entries = [f"dn: {BASE}\nobjectClass: domain\ndc: hospital\n"] + [
        f"dn: uid={name},{BASE}\nobjectClass: inetOrgPerson\nuid: {name}\ncn: {name}\nsn: {name}\nou: {unit}\n"
        f"displayName: {name} 医生\nuserPassword: {password_of(name)}\n"
        for name, unit in PEOPLE.items()
    ]
    subprocess.run([SLAPD, "-Tadd", "-f", "slapd.conf"], input="\n".join(entries).encode(), cwd=folder, check=True)
    ports = free_port(), free_port()
    plain, secure = f"ldap://127.0.0.1:{ports[0]}", f"ldaps://127.0.0.1:{ports[1]}"
    process = subprocess.Popen([SLAPD, "-d", "0", "-f", "slapd.conf", "-h", f"{plain} {secure}"], cwd=folder)
    try:
        wait_for(lambda: all(map(_is_listening, ports)), 30, "slapd")
        yield SimpleNamespace(plain=plain, secure=secure, certificate=str(folder / "certificate.pem"))
    finally:
        process.terminate()
        process.wait(30)


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
