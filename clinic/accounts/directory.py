"""Sign-in against LDAP or Active Directory, which vouches for a name and a password and for nothing else."""

import logging
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import ldap3
from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest
from ldap3.core.exceptions import LDAPException
from ldap3.core.results import RESULT_BUSY, RESULT_SUCCESS, RESULT_UNAVAILABLE
from ldap3.utils.conv import escape_filter_chars

from clinic.accounts.actions import admit_from_directory
from clinic.accounts.models import User, people
from ml.messages import InputError, gettext_noop

TIMEOUT_SECONDS = 5
NAME_ATTRIBUTES = ("displayName", "cn")
log = logging.getLogger(__name__)


class DirectoryBackend(ModelBackend):
    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **others: Any
    ) -> User | None:
        # To a directory, an empty password asks for anonymous access, and succeeds.
        if not (settings.LDAP_URL and username and password and _is_username(username)):
            return None
        known = User.objects.filter(username__iexact=username).first()
        if known and not (known.from_directory and known.is_active):
            return None
        # The first account is the administrator's, and its link works only while there is no other.
        if not people().exists():
            return None
        try:
            name = _name_of(username, password)
        except (LDAPException, OSError) as error:
            log.error("The directory is unusable: %s", error)
            message = gettext_noop("The hospital's directory did not answer. Try again, or tell an administrator.")
            raise InputError(message) from error
        return None if name is None else known or admit_from_directory(username=username.lower(), name=name)


def _is_username(text: str) -> bool:
    return bool(re.search(User.username_validator.regex, text))


def _name_of(username: str, password: str) -> str | None:
    """Her full name, if the directory knows her by this password."""
    with _connected() as connection:
        if not connection.bind():
            raise LDAPException(f"XINGLIN_LDAP_BIND_DN was refused: {connection.result['description']}")
        entry = _find(connection, username)
        if entry is None:
            return None
        # As bytes, or ldap3 would drop invisible characters and might leave the password empty.
        if not connection.rebind(entry["dn"], password.encode(), ldap3.SIMPLE, read_server_info=False):
            if connection.result["result"] in (RESULT_BUSY, RESULT_UNAVAILABLE):
                raise LDAPException(connection.result["description"])
            return None
    return next((str(value) for name in NAME_ATTRIBUTES for value in entry["attributes"].get(name, [])), "")


def _find(connection: ldap3.Connection, username: str) -> dict[str, Any] | None:
    attribute = settings.LDAP_USERNAME_ATTRIBUTE
    query = f"(&{settings.LDAP_FILTER}({attribute}={escape_filter_chars(username)}))"
    connection.search(settings.LDAP_BASE, query, attributes=[attribute, *NAME_ATTRIBUTES])
    if connection.result["result"] != RESULT_SUCCESS:
        raise LDAPException(f"XINGLIN_LDAP_BASE cannot be searched: {connection.result['description']}")
    entries = [entry for entry in connection.response if entry["type"] == "searchResEntry"]
    if len(entries) != 1:
        return None
    # A directory matches aliases and accents loosely. One spelling a person keeps lockout and disabling effective.
    spelling = min((value.lower() for value in entries[0]["attributes"].get(attribute, [])), default=None)
    return entries[0] if spelling == username.lower() else None


class _VerifiedTls(ldap3.Tls):
    """OpenSSL checks the server's name. ldap3's own check refuses a certificate that is issued to an IP address."""

    def wrap_socket(self, connection: ldap3.Connection, do_handshake: bool = False) -> None:
        context = ssl.create_default_context(cafile=settings.LDAP_CA_FILE or None)
        connection.socket = context.wrap_socket(connection.socket, server_hostname=connection.server.host)


@contextmanager
def _connected() -> Iterator[ldap3.Connection]:
    server = ldap3.Server(settings.LDAP_URL, tls=_VerifiedTls(), get_info=ldap3.NONE, connect_timeout=TIMEOUT_SECONDS)
    connection = ldap3.Connection(
        server,
        settings.LDAP_BIND_DN or None,
        settings.LDAP_BIND_PASSWORD.encode() or None,
        # Following a referral would hand the password to another server.
        auto_referrals=False,
        read_only=True,
        receive_timeout=TIMEOUT_SECONDS,
    )
    try:
        connection.open(read_server_info=False)
        if not (server.ssl or settings.LDAP_UNENCRYPTED or connection.start_tls(read_server_info=False)):
            raise LDAPException("StartTLS was refused")
        yield connection
    finally:
        with suppress(LDAPException, OSError):
            connection.unbind()
