"""Things that the staging tests do on the way to what they test."""

import io

import openpyxl

from clinic.staging import actions
from clinic.staging.layouts import guess_layout
from clinic.staging.lines import input_line
from clinic.staging.models import configuration
from tests.clinic.steps import csv_file, run_jobs

EARLY = "右肺上叶腺癌，肿瘤最大径1.6cm，淋巴结未见转移。"
SPREAD = "左肺上叶腺癌，肿块大小3.6cm，纵隔淋巴结转移，多发骨转移，肝脏多发转移。"


def staging_track():
    """With its first model live."""
    actions.prepare()
    run_jobs()
    return configuration().track


def paste(user, text, cleared=False, **details):
    source = actions.paste(actor=user, line=input_line(text, details, {}), cleared=cleared)
    run_jobs()
    return source.entries.get().item


def start_sheet(user, file, cleared=False):
    source = actions.upload_sheet(actor=user, file=csv_file(file) if isinstance(file, str) else file, cleared=cleared)
    run_jobs()
    source.refresh_from_db()
    return source, actions.start_import(actor=user, source=source, layout=guess_layout(dict(source.preview)))


def import_sheet(user, file, cleared=False):
    source, _job = start_sheet(user, file, cleared)
    run_jobs()
    source.refresh_from_db()
    return source


def items(source):
    return [entry.item for entry in source.entries.order_by("row")]


def step(client, item, answer="", action="save"):
    """Send the form as it was when `item` was read. `answer` is "T N M group", with - for unknown."""
    values = [value.strip("-") for value in answer.split()]
    form = {"action": action, "item": item.pk, "seen": item.decision_id or "", "shown": item.suggestion_id or ""}
    form |= dict(zip(["t", "n", "m", "group"], values, strict=False))
    return client.post("/staging/review/step/", form, headers={"HX-Request": "true"})


def exported(client, source):
    """The exported workbook, as rows by sheet name."""
    client.post(f"/staging/{source.pk}/export/")
    run_jobs()
    book = openpyxl.load_workbook(io.BytesIO(client.get(f"/staging/{source.pk}/export/").getvalue()))
    return {sheet.title: [["" if cell is None else cell for cell in row] for row in sheet.values] for sheet in book}
