"""Steps of the backup tests that run inside an installation's own process."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest
from axes.models import AccessLog
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import IntegrityError, connection

from clinic.accounts.models import User
from clinic.files import data_path
from clinic.home.backups import archives, tables
from clinic.home.certificates import server_certificate
from clinic.records import actions
from clinic.records.models import Upload
from tests.clinic.steps import csv_file

TRANSIENT = {"sessions.Session", "jobs.Worker", "contenttypes.ContentType", "auth.Permission"}


def everything():
    with pytest.raises(IntegrityError, match="append-only"), connection.cursor() as cursor:
        cursor.execute("DELETE FROM accounts_auditentry")
    folders = ("uploads", "models", "tls")
    files = (file for folder in folders for file in data_path(folder).rglob("*") if file.is_file())
    models = (model for model in apps.get_models(include_auto_created=True) if model._meta.label not in TRANSIENT)
    return {
        **{str(file.relative_to(settings.DATA_DIR)): hashlib.sha256(file.read_bytes()).hexdigest() for file in files},
        **{model._meta.label: list(model._base_manager.order_by("pk").values_list()) for model in models},
    }


def back_up_an_older_schema(out):
    """django-axes has the history that our own tables will come to have: its later migrations add a column."""
    server_certificate()
    AccessLog.objects.create(username="doctor", user_agent="before the upgrade")
    AccessLog.objects.update(session_hash="")
    before = everything()
    call_command("migrate", "axes", "0007", verbosity=0)
    back_up_while_people_work(out)
    return before


def back_up_the_present_schema(out):
    before = everything()
    back_up_while_people_work(out)
    return before


def back_up_while_people_work(out):
    """Just as the first table is written, the only upload is erased and another arrives, on another connection."""
    write_table = tables.write_table

    def work():
        upload = Upload.objects.get()
        actions.delete_upload(actor=upload.owner, upload=upload)
        actions.upload_file(actor=upload.owner, file=csv_file("症状\n头痛\n"), cleared=False)
        connection.close()
        assert not upload.path.exists()

    def interrupted(*arguments):
        if writing.call_count == 1:
            with ThreadPoolExecutor(1) as pool:
                pool.submit(work).result()
        write_table(*arguments)

    with mock.patch.object(tables, "write_table", side_effect=interrupted) as writing:
        archives.back_up(Path(out))


def everything_and_the_next_upload():
    before, owner = everything(), User.objects.get(username="researcher")
    return before, actions.upload_file(actor=owner, file=csv_file("症状\n头痛\n"), cleared=False).pk
