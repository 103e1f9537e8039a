"""Passwords, lockout, sessions, the second factor and the directory; docs/sign-in.md lists the variables."""

import os
from datetime import timedelta

from django.core.exceptions import ImproperlyConfigured

AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = "accounts:sign_in"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
    "clinic.accounts.directory.DirectoryBackend",
]

AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
# By name alone, since a hospital's computers often reach the server through one proxy.
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]
AXES_USERNAME_CALLABLE = "clinic.accounts.lockout.key_of_attempt"
AXES_SENSITIVE_PARAMETERS = ["username", "new_password1", "new_password2", "code"]
AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_CALLABLE = "clinic.web.errors.locked_out"

SESSION_COOKIE_AGE = 12 * 3600
IDLE_SECONDS = float(os.environ.get("XINGLIN_IDLE_MINUTES") or 15) * 60 or SESSION_COOKIE_AGE
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

PASSWORD_DAYS = int(os.environ.get("XINGLIN_PASSWORD_DAYS") or 0)
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "clinic.accounts.passwords.VarietyValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

SECOND_FACTOR = os.environ.get("XINGLIN_SECOND_FACTOR") or "optional"
if SECOND_FACTOR not in ("optional", "admins", "everyone"):
    raise ImproperlyConfigured("XINGLIN_SECOND_FACTOR must be optional, admins or everyone.")

LDAP_URL = os.environ.get("XINGLIN_LDAP_URL", "")
LDAP_BASE = os.environ.get("XINGLIN_LDAP_BASE", "")
LDAP_BIND_DN = os.environ.get("XINGLIN_LDAP_BIND_DN", "")
LDAP_BIND_PASSWORD = os.environ.get("XINGLIN_LDAP_BIND_PASSWORD", "")
LDAP_USERNAME_ATTRIBUTE = os.environ.get("XINGLIN_LDAP_USERNAME_ATTRIBUTE") or "sAMAccountName"
LDAP_FILTER = os.environ.get("XINGLIN_LDAP_FILTER") or "(objectClass=person)"
LDAP_CA_FILE = os.environ.get("XINGLIN_LDAP_CA_FILE", "")
LDAP_UNENCRYPTED = os.environ.get("XINGLIN_LDAP_UNENCRYPTED") == "1"
if LDAP_URL and not (LDAP_URL.startswith(("ldap://", "ldaps://")) and LDAP_BASE):
    raise ImproperlyConfigured("XINGLIN_LDAP_URL must start with ldap:// or ldaps://, and needs XINGLIN_LDAP_BASE.")
