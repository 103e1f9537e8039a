"""Pasting, uploading, exporting, deleting, and the administrator's settings."""

import io
import json

import openpyxl
import pytest
from django.core.files.base import ContentFile

from clinic.accounts.models import AuditEntry
from clinic.errors import Conflict
from clinic.jobs.models import Job
from clinic.jobs.work import run
from clinic.review import datasets
from clinic.review.models import Answer, Item
from clinic.staging import actions, handlers
from clinic.staging.layouts import Layout, guess_layout
from clinic.staging.models import Entry, Source
from ml.messages import InputError
from ml.staging.markers import DEFAULT_UPPER_LIMITS
from tests.clinic.staging_steps import (
    EARLY,
    SPREAD,
    exported,
    import_sheet,
    items,
    paste,
    staging_track,
    start_sheet,
    step,
)
from tests.clinic.steps import csv_file, run_jobs


@pytest.fixture(autouse=True)
def track(_isolated):
    return staging_track()


def test_a_pasted_record_shows_its_stage_evidence_and_markers_but_no_name(visit, researcher, colleague):
    client = visit(researcher)
    text = f"姓名：王建国，电话13812345678。<script>x</script>{EARLY}"
    url = client.post("/staging/", {"text": text, "CEA": "7500 pg/ml", "SCC": "<0.5"})["Location"]
    assert "Stage a pasted record" in client.get(url).text
    run_jobs()
    page = client.get(url).text
    for shown in ("IA2", "T1b N0 M0 (assumed)", '<mark class="of-t"', "<strong>7.5</strong> <span", "&lt;0.5"):
        assert shown in page
    assert not any(hidden in page for hidden in ("王建国", "13812345678", "<script>x"))
    assert "腺癌" not in repr([*Job.objects.values(), *AuditEntry.objects.values()])
    assert visit(colleague).get(url).status_code == 404


def test_a_marker_that_is_no_number_is_refused_and_the_text_kept(visit, doctor):
    response = visit(doctor).post("/staging/", {"text": EARLY, "CA125": "12 mg"})
    assert (response.status_code, Source.objects.count()) == (422, 0)
    assert EARLY in response.text and "CA125 is not a number" in response.text


def test_a_pasted_record_does_not_wait_for_a_sheet(researcher, track):
    _source, job = start_sheet(researcher, "病历\n" + "\n".join(f"{EARLY}第{n}次复诊" for n in range(60)))
    run(job.pk)
    pasted = actions.paste(actor=researcher, line={"text": SPREAD})
    run(Job.objects.get(kind="suggest").pk)
    run(Job.objects.get(kind="staging_paste").pk)
    assert items(pasted)[0].suggestion.output["stage"] == "IV"
    assert track.items.filter(suggestion=None).count() == 10


def test_the_sample_goes_through_the_pages(visit, researcher):
    client = visit(researcher)
    sample = ContentFile(client.get("/staging/sample.csv").getvalue(), name="sample.csv")
    url = client.post("/staging/sheets/", {"file": sample})["Location"]
    run_jobs()
    form = client.get(url, follow=True).context["form"]
    guessed = {field.name: field.initial for field in form.columns}
    assert list(guessed.values()) == ["id", "year", "age", "smoker", "family_history", "text", *DEFAULT_UPPER_LIMITS]
    assert client.post(f"{url}columns/", guessed | {"holds_5": ""}).status_code == 422
    assert client.post(f"{url}columns/", guessed | {"holds_2": "year"}).status_code == 422
    assert client.post(f"{url}columns/", guessed).status_code == 302
    run_jobs()
    outputs = [item.suggestion.output for item in items(Source.objects.get())]
    assert [output["edition"] for output in outputs[:7]] == [9, 9, 8, 9, 9, 8, 7]
    assert outputs[5]["markers"]["CEA"]["value"] == 3.1
    assert [entry.identifier for entry in client.get(url, {"q": "0004"}).context["page"].rows] == ["0004"]


@pytest.mark.parametrize(
    ("rows", "header_row", "holds"),
    [
        ([["肺癌登记", "", ""], ["病理号", "CT报告", "病理诊断"], ["7", "见", "见"]], 2, ["", "text", "text"]),
        ([["出生年份", "癌胚抗原参考值", "癌胚抗原", "内容"], ["1950", "5", "3", EARLY]], 1, ["", "", "CEA", "text"]),
        ([["ID", "Report Text", "Age (years)"], ["1", "pT1N0", "60"]], 1, ["id", "text", "age"]),
        ([["2024年肺癌病历"], ["病历"], [EARLY]], 2, ["text"]),
        ([[SPREAD], [EARLY]], 0, ["text"]),
        ([["肺癌pT1aN0M0，病理报告"], [EARLY]], 0, ["text"]),
    ],
)
def test_columns_are_guessed(rows, header_row, holds):
    layout = guess_layout({"说明": [["见下页"]], "数据": rows})
    assert (layout.sheet, layout.header_row, layout.holds) == ("数据", header_row, holds)


def test_a_unit_may_stand_in_the_header_the_cell_or_a_column_of_its_own():
    titles = ["病历", "CEA (pg/ml)", "SCC", "CYFRA21-1", "CYFRA21-1单位", "CA125"]
    layout = guess_layout({"": [titles]})
    _id, line = layout.read([EARLY, "2500", "900 pg/ml", "4000", "pg/mL", "溶血"])
    assert line["markers"].pop("CA125") == "?"
    assert {name: each["value"] for name, each in line["markers"].items()} == {"CEA": 2.5, "SCC": 0.9, "CYFRA21-1": 4}
    with pytest.raises(InputError, match="another marker"):
        Layout("", 1, titles[:2], ["text", "SCC"]).check()


def test_identical_records_are_one_item_and_a_different_year_makes_another(researcher, doctor):
    source = import_sheet(researcher, f"编号,年份,病历\n1,,{EARLY}\n2,, {EARLY}\n3,2015,{EARLY}\n")
    first, second, third = items(source)
    assert paste(doctor, EARLY) == first == second != third
    assert Item.objects.get(pk=first.pk).occurrences == 3


def test_an_import_that_fails_half_way_leaves_nothing_and_can_be_retried(visit, researcher, monkeypatch):
    read = Layout.read
    monkeypatch.setattr(handlers, "CHUNK_ROWS", 1)
    monkeypatch.setattr(Layout, "read", lambda self, row: 1 / 0 if row == [SPREAD] else read(self, row))
    source = import_sheet(researcher, f"病历\n{EARLY}\n{SPREAD}\n")
    assert (Entry.objects.count(), Item.objects.count()) == (0, 0)
    assert "Nothing was imported" in visit(researcher).get(f"/staging/{source.pk}/").text
    monkeypatch.setattr(Layout, "read", read)
    visit(researcher).post(f"/jobs/{Job.objects.get(status='failed').pk}/retry/")
    run_jobs()
    assert [item.text for item in items(source)] == [EARLY, SPREAD]


def test_her_own_workbook_comes_back_with_only_confirmed_stages_final(visit, researcher, doctor):
    book, file = openpyxl.Workbook(), io.BytesIO()
    own = [["肺癌登记"], ["病历号", "病历", "CEA"], ["001", EARLY, ">1000"], [], ["002", SPREAD], ["003", "胃癌术后"]]
    for row in [*own, ["004", None, "3"]]:
        book.active.append(row)
    book.create_sheet("其他").append(["保留"])
    book.save(file)
    source = import_sheet(researcher, ContentFile(file.getvalue(), name="登记.xlsx"))
    early, _spread, other, _empty = items(source)
    step(visit(doctor), early, "T2a N0 M0 IB")
    step(visit(doctor), other, action="none")

    sheets = exported(visit(researcher), source)
    header, *rows = sheets["Sheet"][1:]
    assert [row[:1] + row[3:11] for row in rows] == [
        ["001", "I", "IB", "T2a", "N0", "M0", "Yes", "9", "Confirmed"],
        [""] * 9,
        ["002", "", "", "", "", "", "", "9", "Pending"],
        ["003", "", "", "", "", "", "", "9", "Confirmed: no stage applies"],
        ["004", "", "", "", "", "", "", "", "No text"],
    ]
    assert [row[header.index("Machine stage (not final)")] for row in rows[:3]] == ["IA2", "", "IVB"]
    assert rows[0][header.index("Raised markers")] == "CEA >1000 ng/ml"
    assert sheets["其他"] == [["保留"]]
    assert sheets["Tumour markers"][1:] == [[3, "001", "CEA", ">", 1000, "ng/ml", 5, 1]]


def test_deleting_erases_even_reviewed_records_unless_another_upload_holds_them(visit, researcher, doctor, track):
    source = import_sheet(researcher, f"病历,年龄\n{EARLY},61\n{SPREAD},\n右肺鳞癌T3N0M0,\n", cleared=True)
    early, spread, _undecided = items(source)
    step(visit(doctor), spread, "T2a N2 M1c2 IVB")
    step(visit(doctor), early, "T1b N0 M0 IA2")
    paste(doctor, SPREAD)
    exported(visit(researcher), source)
    assert visit(doctor).post(f"/staging/{source.pk}/delete/").status_code == 404
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("django.db.transaction.on_commit", lambda function: function())
        visit(researcher).post(f"/staging/{source.pk}/delete/")

    assert not source.path.exists() and not source.export_path.exists()
    assert list(track.items.order_by("pk").values_list("text", "extra", "occurrences")) == [
        ("", None, 0),
        (SPREAD, None, 1),
    ]
    assert "1.6" not in json.dumps([answer.output for answer in Answer.objects.filter(item=early)])
    assert not datasets.learnable(track) and not datasets.held_out(track)
    assert step(visit(doctor), early, "T1b N0 M0 IA2").status_code == 409
    assert paste(doctor, EARLY, age="61").state == "flagged"


def test_an_admin_edits_the_limits_and_old_records_follow(visit, admin, researcher):
    item = paste(researcher, f"{EARLY}CEA 7.5 ng/ml")
    url, settings = f"/staging/{item.staging_entries.get().source_id}/", {"enabled": "on", **DEFAULT_UPPER_LIMITS}
    assert 'title="Raised"' in visit(researcher).get(url).text
    assert visit(researcher).post("/staging/settings/", settings).status_code == 403
    assert visit(admin).post("/staging/settings/", settings | {"CEA": "-1"}).status_code == 422
    visit(admin).post("/staging/settings/", settings | {"CEA": "10"})
    assert 'title="Raised"' not in visit(researcher).get(url).text


def test_the_switch_stops_pages_navigation_actions_and_jobs_and_loses_nothing(visit, admin, doctor, track):
    item, client = paste(doctor, EARLY), visit(doctor)
    _source, job = start_sheet(doctor, f"病历\n{SPREAD}\n")
    visit(admin).post("/staging/settings/", DEFAULT_UPPER_LIMITS)

    assert Job.objects.get(pk=job.pk).status == "cancelled"
    assert "/staging/" not in client.get("/").text
    assert "/staging/settings/" in visit(admin).get("/").text
    own = f"{item.staging_entries.get().source_id}/"
    for page in ("", "sheets/", "sample.csv", "cohort/", "confirmed/", f"review/{track.pk}/", own, f"{own}export/"):
        assert "switched off" in client.get(f"/staging/{page}").text
    assert step(client, item, "T1b N0 M0 IA2").status_code == 409
    with pytest.raises(Conflict):
        actions.paste(actor=doctor, line={"text": SPREAD})
    with pytest.raises(Conflict):
        actions.upload_sheet(actor=doctor, file=csv_file(SPREAD), cleared=False)

    visit(admin).post("/staging/settings/", {"enabled": "on", **DEFAULT_UPPER_LIMITS})
    assert client.get(track.queue_url).context["card"].item == item


def test_a_name_that_another_column_gives_is_masked_in_the_text(researcher):
    staging_track()
    (item,) = items(import_sheet(researcher, f"病历号,姓名,病历\n778120,亓山,查见亓山778120{EARLY}"))
    assert item.text == f"查见********{EARLY}"
