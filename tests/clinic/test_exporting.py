import io

import openpyxl
from django.core.files.base import ContentFile

from clinic.records.exporting import export_path
from clinic.review.actions.decisions import undo
from tests.clinic.steps import answer, exported, import_records, run_jobs, start_import


def by_header(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def test_her_workbook_comes_back_with_new_columns_at_the_right(researcher, track):
    workbook = openpyxl.Workbook()
    workbook.active.title = "说明"
    workbook.active["A1"] = "不要改动"
    sheet = workbook.create_sheet("病案")
    for row in (["门诊病案"], ["病历号", "症状", "年龄"], ["007", "小溲黄、发烧", 41], [], ["008", "纳差", "=C3+1"]):
        sheet.append(row)
    sheet.merge_cells("A1:C1")
    workbook.save(saved := io.BytesIO())
    upload, _ = start_import(researcher, ContentFile(saved.getvalue(), name="病案.xlsx"))
    run_jobs()
    exported(upload)

    result = openpyxl.load_workbook(export_path(upload, "workbook"))
    assert result["说明"]["A1"].value == "不要改动"
    assert str(result["病案"].merged_cells) == "A1:C1"
    assert [row[:4] for row in result["病案"].values][1:] == [
        ("病历号", "症状", "年龄", "症状_standard"),
        ("007", "小溲黄、发烧", 41, "尿黄；发热"),
        (None, None, None, None),
        ("008", "纳差", "=C3+1", "纳差"),
    ]


def test_every_table_tells_the_same_story(researcher, doctor, track):
    upload = import_records(researcher, "小溲黄，小便黄，胸闷气短", "无发热，尿黄", "口不渴")
    answer(doctor, track, "胸闷气短", "胸闷", "气短")
    answer(doctor, track, "口不渴")
    sheets = exported(upload)

    first = by_header(sheets["Sheet1"])
    assert [row["病历号"] for row in first] == ["0001", "0002", "0003"]
    assert [row["症状_standard"] for row in first] == [
        "尿黄；胸闷；气短",
        "无发热[Pending]；尿黄",
        "口不渴[No standard term]",
    ]
    long_table = by_header(sheets["Long table"])
    assert [(row["Record id"], row["As written"], row["Code"], row["Status"]) for row in long_table] == [
        ("0001", "小溲黄", "S1", "From the vocabulary"),
        ("0001", "小便黄", "S1", "From the vocabulary"),
        ("0001", "胸闷气短", "S3", "Confirmed"),
        ("0001", "胸闷气短", "S4", "Confirmed"),
        ("0002", "无发热", "", "Pending"),
        ("0002", "尿黄", "S1", "From the vocabulary"),
        ("0003", "口不渴", "", "No standard term"),
    ]
    assert sheets["0-1 matrix"] == [
        ["Row", "Record id", "Wordings not counted", "尿黄", "胸闷", "气短"],
        [2, "0001", 0, 1, 1, 1],
        [3, "0002", 1, 1, 0, 0],
        [4, "0003", 1, 0, 0, 0],
    ]
    counts = {row["Term"]: (row["Occurrences"], row["Record count"]) for row in by_header(sheets["Frequencies"])}
    assert counts == {"尿黄": (3, 2), "胸闷": (1, 1), "气短": (1, 1), "无发热": (1, 1), "口不渴": (1, 1)}
    deciders = {row["Wording"]: row["Decided by"] for row in by_header(sheets["Mapping"]) if row["Decided by"]}
    assert deciders == {"胸闷气短": "doctor", "口不渴": "doctor"}


def test_an_undo_reaches_the_next_export(researcher, doctor, track):
    upload = import_records(researcher, "脑壳痛")
    batch = answer(doctor, track, "脑壳痛", "头痛")
    assert exported(upload)["Sheet1"][1][2] == "头痛"
    undo(actor=doctor, track=track, batch=batch)
    assert exported(upload)["Sheet1"][1][2] == "脑壳痛[Pending]"


def test_a_csv_opens_in_excel_and_holds_no_formula(visit, researcher, track):
    upload, client = import_records(researcher, "=发热"), visit(researcher)
    client.post(f"/uploads/{upload.pk}/export/long/")
    run_jobs()
    text = b"".join(client.get(f"/uploads/{upload.pk}/export/long/").streaming_content).decode()
    assert text.startswith("\ufeffRow,")
    assert "'=发热" in text
    assert ",=" not in text
