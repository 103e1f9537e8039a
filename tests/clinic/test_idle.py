import time
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from clinic.accounts import idle
from tests.clinic.sign_in_steps import is_in, logged, sign_in

POLL = {"HX-Request": "true"}
RELOAD = {"Cache-Control": "max-age=0"}


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(minutes=0, time=lambda start=time.time(): start + 60 * clock.minutes)  # noqa: B008
    monkeypatch.setattr(idle, "time", clock)
    return clock


@pytest.mark.parametrize(
    "method, headers, counts", [("get", {}, True), ("post", POLL, True), ("get", POLL, False), ("get", RELOAD, False)]
)
def test_only_a_person_keeps_a_session_alive(doctor, clock, method, headers, counts):
    client, _ = sign_in("doctor")
    clock.minutes = 14
    answer = getattr(client, method)("/session/", headers=headers).json()
    assert answer == {"user": doctor.pk, "secondsLeft": pytest.approx(900 if counts else 60)}
    clock.minutes = 16
    assert is_in(client) is counts
    assert logged(actor=doctor) == ["sign_in"] + ["idle_sign_out"] * (not counts)


def test_a_busy_session_is_seldom_written(doctor, clock):
    client, _ = sign_in("doctor")
    with CaptureQueriesContext(connection) as queries:
        for second in range(1, 80, 2):
            clock.minutes = second / 60
            client.post("/session/")
    assert sum(query["sql"].startswith("UPDATE") for query in queries) == 2


def test_activity_does_not_move_the_end_of_the_shift(doctor, clock):
    client, _ = sign_in("doctor")
    end = client.session.get_expiry_date()
    clock.minutes = 10
    assert is_in(client) and client.session.get_expiry_date() == end
