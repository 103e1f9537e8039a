import json

import pytest

from ml import endpoint
from ml.endpoint import EndpointError
from ml.messages import InputError
from tests.language_model import Reply, language_model


@pytest.fixture
def server():
    with language_model() as running:
        yield running


@pytest.fixture
def client(server, tmp_path):
    endpoint.save(tmp_path, server.options)
    server.requests.clear()
    return endpoint.load(tmp_path)


def failure(client):
    with pytest.raises(EndpointError) as raised:
        client.complete("system", [], "prompt")
    return raised.value.reason


def test_everything_sent_is_masked(server, client):
    client.complete("电话13812345678", [("电话13812345678", "电话13812345678")], "姓名：张伟，头痛")
    [request] = server.requests
    assert [m["role"] for m in request["messages"]] == ["system", "user", "assistant", "user"]
    assert "1381234" not in json.dumps(request)
    assert request["messages"][-1]["content"] == "姓名：**，头痛"
    assert (request["path"], request["authorization"]) == ("/v1/chat/completions", "Bearer test-key")


@pytest.mark.parametrize("reply", ["<think>hm\nwell</think>\n\nRest.", "hm</think>Rest.", " Rest.\n"])
def test_reasoning_is_removed(server, client, reply):
    server.answer = lambda prompt: reply
    assert client.complete("system", [], "prompt") == "Rest."


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply(None), endpoint.EMPTY),
        (Reply("<think>hm</think>"), endpoint.EMPTY),
        (Reply("<think>hm"), endpoint.CUT_OFF),
        (Reply("Take 5", finish_reason="length"), endpoint.CUT_OFF),
        (Reply(body=b"<html>"), endpoint.UNREADABLE),
        (Reply(body=b'{"choices": []}'), endpoint.UNREADABLE),
        (Reply(status=400), endpoint.REFUSED),
    ],
)
def test_a_bad_reply_fails_only_its_own_text(server, client, reply, reason):
    server.answer = lambda prompt: reply
    assert failure(client) == reason
    server.answer = lambda prompt: "Rest."
    assert client.complete("system", [], "prompt") == "Rest."


def test_a_rate_limit_is_waited_out(server, client):
    replies = iter([Reply(status=429, headers={"Retry-After": "0"}), "Rest."])
    server.answer = lambda prompt: next(replies)
    assert client.complete("system", [], "prompt") == "Rest."


@pytest.mark.parametrize(
    ("reply", "reason", "requests"),
    [
        (Reply(status=429, headers={"Retry-After": "3600"}), endpoint.BUSY, 1),
        (Reply(status=429, headers={"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}), endpoint.BUSY, 3),
        (Reply("late", delay=3), endpoint.TIMED_OUT, 1),
        (Reply(status=401), endpoint.NOT_ALLOWED, 1),
    ],
)
def test_an_outage_is_paid_for_once(server, client, reply, reason, requests):
    server.answer, client.timeout = lambda prompt: reply, 1
    assert [failure(client) for _ in range(5)] == [reason] * 5
    assert len(server.requests) == requests


def test_neither_redirects_nor_proxies_are_followed(server, client, monkeypatch):
    with language_model() as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere.options["url"])
        server.answer = lambda prompt: Reply(status=307, headers={"Location": elsewhere.options["url"]})
        assert failure(client) == endpoint.NOT_FOUND
    assert not elsewhere.requests


def test_the_address_stays_local_and_passes_to_the_next_version(client, tmp_path):
    assert [file.parent.name for file in tmp_path.rglob("*.json")] == ["local"]
    (tmp_path / "next").mkdir()
    with pytest.raises(InputError, match="Register it again"):
        endpoint.load(tmp_path / "next")
    endpoint.save(tmp_path / "next", {"previous": str(tmp_path)})
    assert endpoint.load(tmp_path / "next") == client


@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/chat/completions"])
def test_addresses_as_people_type_them(server, tmp_path, ending):
    endpoint.save(tmp_path, server.options | {"url": server.options["url"].removesuffix("/v1") + ending})
    assert server.requests[0]["path"] == "/v1/chat/completions"


def test_registration_names_what_is_wrong(server, tmp_path):
    url = server.options["url"]
    for wrong in ("", url.removeprefix("http://"), url.replace("//", "//me:secret@"), "http://127.0.0.1:port"):
        with pytest.raises(InputError, match="in this form"):
            endpoint.save(tmp_path, server.options | {"url": wrong})
    server.answer = lambda prompt: Reply(status=401)
    with pytest.raises(InputError, match="key"):
        endpoint.save(tmp_path, server.options)
