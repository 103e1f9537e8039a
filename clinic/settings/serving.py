"""Hosts, HTTPS and logs."""

import os

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *os.environ.get("XINGLIN_HOSTS", "").replace(",", " ").split()]
CSRF_TRUSTED_ORIGINS = [f"https://{host}" for host in ALLOWED_HOSTS]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "discreet": {"()": "clinic.logs.DiscreetFormatter", "format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}, "axes": {"level": "ERROR"}},
}
