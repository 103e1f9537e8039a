"""Hosts, HTTPS, metrics and logs. Naming a host for other computers switches the production settings on."""

import os

from django.core.exceptions import ImproperlyConfigured

PUBLIC_HOSTS = os.environ.get("XINGLIN_HOSTS", "").lower().replace(",", " ").split()
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *PUBLIC_HOSTS]
CSRF_TRUSTED_ORIGINS = [f"https://{host}" for host in ALLOWED_HOSTS]
PORT = os.environ.get("XINGLIN_PORT") or "8000"

# Who encrypts: Xinglin itself, a proxy in front of it, or nobody.
HTTPS = os.environ.get("XINGLIN_HTTPS") or ("on" if PUBLIC_HOSTS else "off")
if HTTPS not in ("on", "proxy", "off"):
    raise ImproperlyConfigured("XINGLIN_HTTPS must be on, proxy or off.")
TLS_CERTIFICATE = os.environ.get("XINGLIN_TLS_CERTIFICATE", "")
TLS_KEY = os.environ.get("XINGLIN_TLS_KEY", "")
if HTTPS != "off":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = True
    SECURE_SSL_REDIRECT = True
    # An engine's health check comes from the same computer, without passing the proxy.
    SECURE_REDIRECT_EXEMPT = [r"^(live|ready)/$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
if HTTPS == "proxy":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")

METRICS_TOKEN = os.environ.get("XINGLIN_METRICS_TOKEN", "")
LOG_REQUESTS = os.environ.get("XINGLIN_LOG_REQUESTS", "") not in ("", "0")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"discreet": {"()": "clinic.logs.DiscreetFormatter"}},
    # The real standard error: in a worker, `sys.stderr` leads back into the log.
    "handlers": {
        "console": {"class": "logging.StreamHandler", "formatter": "discreet", "stream": "ext://sys.__stderr__"}
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}, "axes": {"level": "ERROR"}, "clinic": {"level": "INFO"}},
}
