"""The certificate that the web server presents: the hospital's own, or else one from an authority made for the purpose.

That authority is limited to the server's names, so a computer that trusts it trusts it for nothing else.
"""

import hashlib
import ipaddress
import re
import secrets
import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.core.management.base import CommandError

from clinic.files import data_path
from clinic.home.installation import exclusively

AUTHORITY_DAYS = 20 * 365
# The longest that Apple's systems accept.
SERVER_DAYS = 825
CURVE = ["-pkeyopt", "ec_paramgen_curve:prime256v1", "-pkeyopt", "ec_param_enc:named_curve"]
NEW_KEY = ["-newkey", "ec", *CURVE, "-nodes", "-sha256", "-config", "openssl.cnf"]
CONFIGURATION = """
[req]
distinguished_name = subject
[subject]
[authority]
basicConstraints = critical, CA:true, pathlen:0
keyUsage = critical, keyCertSign
subjectKeyIdentifier = hash
nameConstraints = critical, {limits}
[server]
basicConstraints = critical, CA:false
keyUsage = critical, digitalSignature
extendedKeyUsage = serverAuth
authorityKeyIdentifier = keyid
subjectAltName = {names}
"""


@dataclass(frozen=True)
class Certificate:
    chain: Path
    key: Path
    authority: Path | None = None


def server_certificate() -> Certificate:
    if not (settings.TLS_CERTIFICATE or settings.TLS_KEY):
        with exclusively():
            return _issue(settings.PUBLIC_HOSTS or ["localhost"])
    own = Certificate(Path(settings.TLS_CERTIFICATE), Path(settings.TLS_KEY or settings.TLS_CERTIFICATE))
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(own.chain, own.key, password="")
    except OSError as error:
        message = "XINGLIN_TLS_CERTIFICATE and XINGLIN_TLS_KEY must name a PEM certificate and its unencrypted key"
        raise CommandError(f"{message}: {error}") from error
    return own


def fingerprint(certificate: Path) -> str:
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate.read_text())).hexdigest()


def _issue(hosts: list[str]) -> Certificate:
    """The authority lasts while the names stay the same. Each start renews the server's certificate."""
    folder, configuration = data_path("tls"), _configuration(sorted(set(hosts)))
    folder.mkdir(mode=0o700, exist_ok=True)
    written, authority = folder / "openssl.cnf", folder / "authority.crt"

    def openssl(*arguments: str) -> None:
        done = subprocess.run(["openssl", *arguments], cwd=folder, capture_output=True, text=True, umask=0o077)
        if done.returncode:
            raise CommandError(f"openssl could not make a certificate: {done.stderr}")

    if not (authority.exists() and written.exists() and written.read_text() == configuration):
        authority.unlink(missing_ok=True)
        written.write_text(configuration)
        openssl("req", "-new", *NEW_KEY, "-subj", "/O=Xinglin", "-keyout", "server.key", "-out", "server.csr")
        subject = ["-subj", f"/CN=Xinglin authority {secrets.token_hex(4)}", "-days", str(AUTHORITY_DAYS)]
        files = ["-keyout", "authority.key", "-out", authority.name]
        openssl("req", "-x509", *NEW_KEY, *subject, "-extensions", "authority", *files)
    signer = ["-CA", authority.name, "-CAkey", "authority.key", "-set_serial", str(secrets.randbits(63))]
    terms = ["-sha256", "-days", str(SERVER_DAYS), "-extfile", written.name, "-extensions", "server"]
    openssl("x509", "-req", "-in", "server.csr", *signer, *terms, "-out", "server.crt")
    return Certificate(folder / "server.crt", folder / "server.key", authority)


def _configuration(hosts: list[str]) -> str:
    domains, addresses = [], []
    for host in hosts:
        try:
            addresses.append(ipaddress.ip_network(host.strip("[]")))
        except ValueError:
            if not re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)*", host):
                raise CommandError(f"XINGLIN_HOSTS takes names and addresses without a port, not {host!r}.") from None
            domains.append(host)
    names = [f"DNS:{domain}" for domain in domains] + [f"IP:{address.network_address}" for address in addresses]
    # A kind of name that no limit mentions would be unlimited.
    limits = [f"DNS:{domain}" for domain in domains or ["invalid"]]
    limits += [f"IP:{address.with_netmask}" for address in addresses or [ipaddress.ip_network("0.0.0.0")]]
    return CONFIGURATION.format(names=", ".join(names), limits=", ".join(f"permitted;{limit}" for limit in limits))
