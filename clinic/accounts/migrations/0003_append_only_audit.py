from typing import Any

from django.db import migrations
from django.db.models import Value
from django.db.models.functions import Left, StrIndex

from clinic.accounts.audit_log import triggers


def protect(apps: Any, editor: Any) -> None:
    apps.get_model("accounts", "AuditEntry").objects.update(kind=Left("subject", StrIndex("subject", Value(":")) - 1))
    triggers.protect(editor.connection)


def unprotect(apps: Any, editor: Any) -> None:
    triggers.unprotect(editor.connection)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_sign_in_and_audit_search")]
    operations = [migrations.RunPython(protect, unprotect)]
