"""Every operation is fuzzed from the schema, with real rows behind its ids. No input may cause a 500."""

import copy

import pytest
import schemathesis
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from clinic.api import waiting
from clinic.api.schema import openapi
from tests.clinic.api_rows import rows  # noqa: F401
from tests.clinic.api_steps import caller, ok, refused, working  # noqa: F401
from tests.clinic.steps import csv_file

EXAMPLES = 5
# No case model is trained here, and the passage is left unapproved.
NOTHING_TO_READ = {
    "GET /api/v1/corpora/{corpus_id}/scores/{version_id}/",
    "GET /api/v1/simplify/passages/{passage_id}/handout/",
}
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]
AWKWARD = [None, "", "长" * 301, "%_'\\", -1, 10**30, 1.5, [], [[]], [10**30], {"": {}}]


def test_the_schema_is_valid_and_made_without_a_warning(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")


@pytest.fixture
def one_connection():
    """As in Django's test client: the connection holds the test's transaction, so a request must not close it."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def undone(call, *arguments, **options):
    with transaction.atomic():
        response = call(*arguments, **options)
        transaction.set_rollback(True)
    return response


def with_awkward_values(values):
    for name in values:
        for awkward in AWKWARD:
            yield values | {name: awkward}


def test_no_request_causes_a_server_error_or_an_undeclared_reply(rows, one_connection, monkeypatch):  # noqa: F811
    monkeypatch.setattr(waiting, "_wait", lambda job, deadline: None)
    client, schema = caller(rows.user), schemathesis.openapi.from_dict(copy.deepcopy(openapi()))
    # In this process: nothing is sent anywhere.
    schema.app = get_wsgi_application()
    headers, answered = {"Authorization": f"Bearer {client.token}", "Host": "localhost"}, set()

    def fuzz(operation, mode):
        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(mode, path_parameters=rows.ids(operation.path)))
        def one(case):
            response = undone(case.call, headers=headers)
            case.validate_response(response, checks=CHECKS)
            if response.status_code < 300:
                answered.add(operation.label)

        one()

    operations = [result.ok() for result in schema.get_all_operations()]
    for operation in operations:
        fuzz(operation, schemathesis.GenerationMode.POSITIVE)
        if operation.body:
            fuzz(operation, schemathesis.GenerationMode.NEGATIVE)
    # The ids lead to real rows.
    assert {each.label for each in operations if each.method == "get"} - answered == NOTHING_TO_READ
    # Random input rarely names a row, so each field of a request that does is spoilt in turn.
    for (method, path), body in rows.bodies().items():
        url, send = path.format(**rows.ids(path)), getattr(client, method)
        assert undone(send, url, body).status_code < 300, url
        for spoilt in with_awkward_values(body):
            assert undone(send, url, spoilt).status_code < 500, (url, spoilt)


@pytest.mark.parametrize(
    ("body", "content_type", "status"),
    [
        (b'{"name": ', "application/json", 400),
        (b'{"name": "a\\u0000"}', "application/json", 400),
        (b'{"a\\ud800": 1}', "application/json", 400),
        ('{"name": "词"}'.encode("gbk"), "application/json; charset=gbk", 400),
        (b'{"name": NaN}', "application/json", 400),
        (b'{"name": 1e999}', "application/json", 400),
        (b'{"name": ' + b"9" * 5000 + b"}", "application/json", 400),
        (b"[" * 11 + b"]" * 11, "application/json", 400),
        (b"[" * 100_000, "application/json", 400),
        (b" " * (4 * 2**20 + 1), "application/json", 413),
        (b"name=a", "application/x-www-form-urlencoded", 415),
        (b"<a/>", "text/xml; charset=hex", 415),
        (b"[]", "application/json", 422),
        (b"null", "application/json", 422),
        (b'{"name": "a", "knid": "other"}', "application/json", 422),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_body_that_cannot_be_read_is_refused_with_the_reason(body, content_type, status, admin):
    refused(caller(admin).generic("POST", "vocabularies/", body, content_type), status)


def test_bad_addresses_files_and_batches_are_refused_with_the_reason(admin):
    client = caller(admin)
    for path in ("nothing/", "uploads", f"uploads/{10**30}/", f"uploads/{10**17}/", "uploads/1/exports/secret/"):
        refused(client.post(path + "?wait=0") if "exports" in path else client.get(path), 404)
    for query in ("limit=0", f"cursor={10**30}", "cursor=1_2", "name=%ED%A0%80&page=2", "kind=%FF"):
        refused(client.get(f"vocabularies/?{query}"), 422)
    assert client.get("vocabularies/?name=%00").status_code == 400
    refused(client.put("me/"), 405)
    refused(client.post("vocabularies/1/convert/?wait=nan", {"texts": ["a"]}), 422)
    refused(client.generic("POST", "uploads/", b"--x", "multipart/form-data"), 400)
    refused(client.post("uploads/", {"cleared": True}), 415)
    refused(client.post("uploads/", {"file": csv_file("症状\n咳", "a.xlsx")}), 422)
    refused(client.post("uploads/", {"file": csv_file("症状\n咳"), "columns": "[" * 99}), 400)
    refused(client.post("uploads/", {"file": csv_file("症状\n咳"), "sheet": "a\0"}), 422)
    for texts in (["咳"] * 10_001, ["咳" * 2001], ["咳" * 2000] * 101, [], [["咳"]]):
        assert refused(client.post("vocabularies/1/convert/", {"texts": texts}), 422)["fields"]


def test_refusals_are_chinese_unless_english_is_asked_for(admin):
    for language, expected in {"": "该字段是必填项", "fr": "该字段是必填项", "en-GB,zh;q=0.5": "is required"}.items():
        response = caller(admin, language).post("vocabularies/", {})
        assert expected in refused(response, 422)["fields"]["name"]
        assert expected in response.content.decode()
