"""A fixed cast of users, and a small vocabulary with a real model. Everything is built by calling actions."""

import pytest
from django.test import Client
from django.utils import translation

from clinic.accounts.actions import create_user, system_user
from clinic.records.layouts import _mention_finder
from clinic.terms import actions as term_actions
from tests.clinic.steps import import_sheet, run_jobs

SYMPTOMS = """code,term,synonyms
S1,尿黄,小便黄##小溲黄
S2,发热,发烧
S3,胸闷,
S4,气短,
S5,纳差,食欲不振
S6,口渴,
S7,咳嗽,
S8,头痛,头疼
S9,盗汗,寐中汗出
S10,便溏,
"""


@pytest.fixture(autouse=True)
def _isolated(db, settings, tmp_path):
    settings.DATA_DIR = tmp_path / "data"
    settings.DATA_DIR.mkdir()
    _mention_finder.cache_clear()
    with translation.override("en"):
        yield


@pytest.fixture
def make_user():
    return lambda username, *roles: create_user(actor=system_user(), username=username, password="x", roles=roles)


@pytest.fixture
def researcher(make_user):
    return make_user("researcher", "researcher")


@pytest.fixture
def doctor(make_user):
    return make_user("doctor", "doctor")


@pytest.fixture
def colleague(make_user):
    return make_user("colleague", "doctor")


@pytest.fixture
def expert(make_user):
    return make_user("expert", "expert")


@pytest.fixture
def admin(make_user):
    return make_user("admin", "admin")


@pytest.fixture
def visit():
    """`visit(user)` is a signed-in client that has switched to English."""

    def client_of(user):
        client = Client()
        client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
        client.cookies["django_language"] = "en"
        return client

    return client_of


@pytest.fixture
def vocabulary(researcher):
    vocabulary = term_actions.create_vocabulary(actor=researcher, name="症状", kind="symptoms")
    import_sheet(researcher, vocabulary, SYMPTOMS)
    run_jobs()
    return vocabulary


@pytest.fixture
def track(vocabulary):
    vocabulary.track.refresh_from_db()
    return vocabulary.track
