"""Settings come from the environment; docs/installing.md lists them."""

import os
from pathlib import Path
from typing import Any

import dj_database_url

from clinic.settings.api import *  # noqa: F403
from clinic.settings.serving import *  # noqa: F403
from clinic.settings.sign_in import *  # noqa: F403

PACKAGE_DIR = Path(__file__).resolve().parents[1]
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

DATA_DIR = Path(os.environ.get("XINGLIN_DATA") or "~/.xinglin").expanduser().resolve()
SECRET_KEY_FILE = DATA_DIR / "secret_key"
SECRET_KEY = SECRET_KEY_FILE.read_text() if SECRET_KEY_FILE.exists() else ""

CSRF_FAILURE_VIEW = "clinic.web.errors.expired_form"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "rest_framework",
    "knox",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "clinic.accounts",
    "clinic.jobs",
    "clinic.review",
    "clinic.records",
    "clinic.scoring",
    "clinic.training",
    "clinic.terms",
    "clinic.cases",
    "clinic.staging",
    "clinic.simplify",
    "clinic.replies",
    "clinic.api",
    "clinic.home",
    "django.forms",
]

MIDDLEWARE = [
    "clinic.home.monitoring.measure_requests",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "clinic.web.middleware.language",
    "clinic.jobs.middleware.note_request_start",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "clinic.accounts.idle.sign_out_when_idle",
    "django.contrib.messages.middleware.MessageMiddleware",
    "clinic.web.middleware.RefusalMiddleware",
    "django.middleware.common.CommonMiddleware",
    # Before the CSRF check, which reads the body: a stranger's upload is turned away unread.
    "clinic.accounts.access.AccessMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "clinic.web.middleware.private_pages",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

# Choosing columns posts a field for each column of a sheet.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000
ROOT_URLCONF = "clinic.urls"
FORM_RENDERER = "clinic.web.forms.Renderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "clinic.web.tags",
                "clinic.web.charts",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True

DATABASES: dict[str, Any] = {
    "default": dj_database_url.parse(
        os.environ.get("DATABASE_URL") or "sqlite://", conn_max_age=600, conn_health_checks=True
    )
}
if not os.environ.get("DATABASE_URL"):
    DATABASES["default"]["NAME"] = DATA_DIR / "xinglin.sqlite3"
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-8000",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

LANGUAGE_CODE = "zh-hans"
LANGUAGES = [("zh-hans", "中文"), ("en", "English")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
TIME_ZONE = os.environ.get("XINGLIN_TIME_ZONE", "Asia/Shanghai")

JOB_LEASE_SECONDS = float(os.environ.get("XINGLIN_LEASE_SECONDS", "40"))
CLAIM_MINUTES = 10
SPOT_CHECK_SHARE = 0.03

BROKER_DIR = DATA_DIR / "broker"
CELERY_BROKER_URL = os.environ.get("CELERY_BROKER_URL") or "filesystem://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS = (
    {
        "data_folder_in": str(BROKER_DIR / "messages"),
        "data_folder_out": str(BROKER_DIR / "messages"),
        "control_folder": str(BROKER_DIR / "control"),
        "polling_interval": 0.05,
    }
    if CELERY_BROKER_URL.startswith("filesystem:")
    # A request must not wait for a broker that is down: the sweep sends the job later.
    else {"socket_connect_timeout": 1, "max_retries": 0}
)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
