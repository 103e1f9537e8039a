import atexit
import shutil
import tempfile
from pathlib import Path

from clinic.settings import *  # noqa: F403
from clinic.settings import DATABASES

DATA_DIR = Path(tempfile.mkdtemp(prefix="xinglin-tests-"))
atexit.register(shutil.rmtree, DATA_DIR, ignore_errors=True)
SECRET_KEY = "only for tests"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
SPOT_CHECK_SHARE = 0
# No lease is renewed from another thread while a test holds its transaction.
JOB_LEASE_SECONDS = 3600
# These tests run jobs in their own process. Those with real workers use tests/installation.py.
CELERY_BROKER_URL = "memory://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS = {}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["NAME"] = DATA_DIR / "unused.sqlite3"
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
