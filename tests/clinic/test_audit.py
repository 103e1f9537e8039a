import ast
import csv
import io
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from django.core.exceptions import PermissionDenied
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

import clinic
from clinic.accounts.actions import audit, create_user, update_user
from clinic.accounts.audit_log import export, search
from clinic.accounts.audit_log.labels import ACTIONS
from clinic.accounts.models import AuditEntry
from tests.clinic.sign_in_steps import logged, sign_in


def actions_passed(trees, function, position):
    """The names that are passed to `function`, followed back through helpers that pass them on."""
    functions = ((tree, node) for tree in trees for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    for tree, caller in functions:
        for call in (node for node in ast.walk(caller) if isinstance(node, ast.Call)):
            if ast.unparse(call.func).rpartition(".")[2] != function:
                continue
            passed = next((word.value for word in call.keywords if word.arg == "action"), None) or call.args[position]
            for value in (passed.body, passed.orelse) if isinstance(passed, ast.IfExp) else (passed,):
                parameters = [parameter.arg for parameter in caller.args.args + caller.args.kwonlyargs]
                if isinstance(value, ast.Name) and value.id in parameters:
                    reach = [tree] if caller.name.startswith("_") else trees
                    yield from actions_passed(reach, caller.name, parameters.index(value.id))
                else:
                    yield ast.literal_eval(value)


def test_every_action_in_the_source_has_a_label():
    trees = [ast.parse(file.read_text()) for file in Path(clinic.__file__).parent.rglob("*.py")]
    found = set(actions_passed(trees, "audit", 1))
    assert found >= {"sign_in", "decide", "promote", "disable_user"}
    assert found - ACTIONS.keys() == set()


@pytest.mark.parametrize("statement", ["UPDATE {} SET action = 'other'", "DELETE FROM {}", "wholesale"])
def test_the_database_refuses_to_change_an_entry(admin, statement):
    if statement == "wholesale":
        postgresql = "SET CONSTRAINTS ALL IMMEDIATE; TRUNCATE {0}"
        statement = "INSERT OR REPLACE INTO {0} SELECT * FROM {0}" if connection.vendor == "sqlite" else postgresql
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement.format(AuditEntry._meta.db_table))
    assert logged() == ["create_user"]


@pytest.mark.django_db(transaction=True)
def test_the_flush_command_cannot_empty_the_log(admin):
    with pytest.raises(CommandError):
        call_command("flush", interactive=False)
    assert logged() == ["create_user"]


def test_signing_in_and_out_is_recorded_with_the_address(doctor, client, settings):
    form, headers = {"username": "doctor", "password": "x"}, {"X-Forwarded-For": "192.0.2.1, 192.0.2.7"}
    sign_in("doctor", "wrong")
    client.post("/sign-in/", form, headers=headers)
    client.post("/sign-out/")
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    client.post("/sign-in/", form, headers=headers)
    assert [(entry.action, entry.detail.get("address")) for entry in AuditEntry.objects.order_by("pk")[1:]] == [
        ("sign_in_failed", "127.0.0.1"),
        ("sign_in", "127.0.0.1"),
        ("sign_out", None),
        ("sign_in", "192.0.2.7"),
    ]


def test_a_role_change_shows_before_and_after(visit, admin, doctor):
    update_user(actor=admin, user=doctor, name="", roles=["doctor", "expert"], is_active=True)
    page = visit(admin).get("/audit/?action=change_roles").text
    assert "Roles before: Doctor" in page and "Roles after: Doctor, Expert" in page


def test_searching_by_person_action_subject_and_local_dates(admin, doctor, monkeypatch):
    for hour, actor, action, subject in [(15, admin, "unlock", doctor), (16, doctor, "export", admin)]:
        monkeypatch.setattr(timezone, "now", lambda hour=hour: datetime(2020, 5, 1, hour, 30, tzinfo=UTC))
        audit(actor, action, subject)

    def found(**filters):
        return [entry.action for entry in search.entries(actor=admin, **{"until": date(2020, 5, 2), **filters})]

    assert found() == found(kind="accounts.user") == ["export", "unlock"]
    assert found(person=doctor.pk) == found(since=date(2020, 5, 2)) == found(action="export") == ["export"]
    assert found(kind="accounts.user", number=doctor.pk) == found(until=date(2020, 5, 1)) == ["unlock"]
    assert found(kind="jobs.job") == found(person=admin.pk, action="export") == []
    with pytest.raises(PermissionDenied):
        search.entries(actor=doctor)


@pytest.mark.parametrize("query", ["person=x", "action=no", "number=3", "since=0001-01-01", "until=9999-12-31"])
def test_a_bad_search_is_refused(visit, admin, query):
    assert visit(admin).get(f"/audit/?{query}").status_code == 422
    assert visit(admin).post(f"/audit/export/?{query}").status_code == 400


def test_a_full_page_needs_few_queries(visit, admin, make_user, django_assert_max_num_queries):
    for number in range(60):
        user = make_user(f"user{number}")
        audit(user, "sign_in", user)
    client = visit(admin)
    with django_assert_max_num_queries(8):
        assert "page=2" in client.get("/audit/").text


def test_the_export_is_filtered_safe_in_excel_and_audited(visit, admin, monkeypatch):
    user = create_user(actor=admin, username="odd", name="=1+1", password="x", roles=[])
    audit(user, "sign_out", user)
    client = visit(admin)
    client.cookies["django_language"] = "zh-hans"
    text = b"".join(client.post(f"/audit/export/?person={user.pk}").streaming_content).decode()
    header, row = csv.reader(io.StringIO(text))
    assert header[:2] == ["\ufeff#", "时间"] and row[2:4] == ["'=1+1 (odd)", "退出"]
    assert AuditEntry.objects.get(action="export_audit").detail == {"person": str(user.pk)}
    monkeypatch.setattr(export, "MAX_ROWS", 2)
    assert client.post("/audit/export/").status_code == 422
