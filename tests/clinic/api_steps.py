"""Calling the API in tests. While a request waits for a job, the jobs run."""

import pytest
from django.core.cache import cache
from rest_framework.test import APIClient

from clinic.api import converting, waiting
from clinic.api.tokens import create_token
from tests.clinic.steps import run_jobs


class Caller(APIClient):
    """Paths are below /api/v1/. A body is JSON unless it holds a file."""

    def generic(self, method, path, *args, **options):
        return super().generic(method, path if "/api/" in path else f"/api/v1/{path}", *args, **options)

    def _encode_data(self, data, format=None, content_type=None):
        has_file = isinstance(data, dict) and any(hasattr(value, "read") for value in data.values())
        return super()._encode_data(data, None if content_type else "multipart" if has_file else "json", content_type)


def caller(user, language="en"):
    client = Caller()
    client.token = create_token(actor=user, name="test", days=1)
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {client.token}", HTTP_ACCEPT_LANGUAGE=language)
    return client


def ok(response, status=200):
    assert response.status_code == status, response.content.decode()
    return response.json() if status != 204 else None


def refused(response, status):
    body = ok(response, status)
    assert set(body) == {"error", "fields"}
    assert body["error"]
    return body


@pytest.fixture(autouse=True)
def working(monkeypatch):
    """Import it to use it."""
    cache.clear()  # It holds the throttle's counts, by user id.
    converting._suggester.cache_clear()
    monkeypatch.setattr(waiting, "sleep", lambda seconds: run_jobs())
