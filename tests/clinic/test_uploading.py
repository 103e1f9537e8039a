import html
import io
import re
import zipfile

import openpyxl
import pytest
from django.core.files.base import ContentFile

from clinic.jobs.models import Job, latest_job
from clinic.records import actions, search, views
from clinic.records.layouts import guess_layout
from clinic.records.models import Mention, Record, Upload
from clinic.review.models import Item, State
from tests.clinic.steps import answer, csv_file, current_terms, exported, import_records, run_jobs, start_import


def test_a_wording_is_one_item_however_it_is_typed_and_in_however_many_uploads(researcher, track):
    import_records(researcher, "发热，小溲黄", "發熱；小溲黄 ")
    import_records(researcher, "发热")
    assert dict(track.items.values_list("text", "occurrences")) == {"发热": 3, "小溲黄": 2}
    assert current_terms(track, "小溲黄") == ["尿黄"]
    assert set(track.items.values_list("state", flat=True)) == {State.EXACT}


def test_a_negated_term_is_flagged_and_never_given_its_opposite(researcher, track):
    import_records(researcher, "无发热，口不渴")
    assert set(track.items.values_list("state", flat=True)) == {State.FLAGGED}
    assert "发热" not in current_terms(track, "无发热")
    assert "口渴" not in current_terms(track, "口不渴")


def test_tomorrows_records_reuse_todays_decisions(researcher, doctor, track):
    import_records(researcher, "脑壳痛")
    answer(doctor, track, "脑壳痛", "头痛")
    import_records(researcher, "脑壳痛")
    item = track.items.get()
    assert (item.state, item.occurrences, item.queued) == (State.CONFIRMED, 2, False)


@pytest.mark.parametrize(
    "content",
    [
        "病历号,症状\n001,发热、头疼\n".encode("gb18030"),
        "病历号\t症状\r\n001\t发热、头疼\r\n".encode("utf-16"),
        "门诊病历汇总;\n\n病历号; 症 状 \n\n001;发热、头疼\n".encode("utf-8-sig"),
        "病历号,症状\n001,发热\n病历号,症状\n001,头疼\n".encode(),
    ],
)
def test_files_as_people_save_them_give_the_same_terms(researcher, track, content):
    start_import(researcher, ContentFile(content, name="RECORDS.CSV"))
    run_jobs()
    assert set(track.items.values_list("text", flat=True)) == {"发热", "头疼"}
    assert set(Record.objects.values_list("identifier", flat=True)) == {"001"}


def test_the_sheet_with_recognised_headers_is_guessed_and_score_columns_are_not(track):
    layout = guess_layout(
        {"说明": [["本表"]], "数据": [["标题", "", ""], ["编号", "主要症状", "症状积分"], ["1", "发热", "3"]]}
    )
    assert (layout.sheet, layout.header_row, layout.id_column) == ("数据", 2, 0)
    assert [(column.index, column.track) for column in layout.columns] == [(1, track.pk)]


def test_the_page_previews_a_choice_and_imports_running_text(visit, researcher, track):
    client = visit(researcher)
    client.post("/uploads/", {"file": csv_file("编号,经过\n7,三天前开始头疼，无发热、咳嗽。\n")})
    run_jobs()
    url = f"/uploads/{Upload.objects.get().pk}/columns/"
    assert "Choose at least one column" in client.post(url, {"start": ""}).text
    assert "<mark>头疼</mark>" in client.post(url, {"holds_1": "narrative"}).text
    assert not Record.objects.exists()
    client.post(url, {"holds_1": "narrative", "start": ""})
    run_jobs()
    assert set(track.items.values_list("text", flat=True)) == {"头疼", "无发热", "无咳嗽"}


def _zip_bomb():
    packed = io.BytesIO()
    openpyxl.Workbook().save(packed)
    with zipfile.ZipFile(packed, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b"\0" * 80_000_000)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", bytes, "empty"),
        ("a.pdf", lambda: b"%PDF", "cannot be read"),
        ("a.xlsx", lambda: b"PK\x03\x04 cut off", "damaged"),
        ("a.xlsx", _zip_bomb, "zip bomb"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause_and_nothing_is_kept(visit, researcher, settings, name, content, cause):
    response = visit(researcher).post("/uploads/", {"file": ContentFile(content(), name=name)})
    assert response.status_code == 422
    assert cause in response.text
    assert not Upload.objects.exists()
    assert not list(settings.DATA_DIR.glob("uploads/*"))


def test_a_fault_far_down_names_its_row_and_imports_nothing(visit, researcher, track):
    upload, _ = start_import(researcher, csv_file("病历号,症状\n" + "1,发热\n" * 3000 + '2,"头痛\n'))
    run_jobs()
    assert "Row 3002" in visit(researcher).get(f"/uploads/{upload.pk}/").text
    assert not (Record.objects.exists() or Item.objects.exists())


def test_the_page_says_so_when_no_worker_is_alive(visit, researcher):
    page = visit(researcher).post("/uploads/", {"file": csv_file("症状\n发热\n")}, follow=True)
    assert "No worker is running" in page.text


def test_a_page_polls_again_if_its_job_ends_while_it_is_drawn(visit, researcher, track, monkeypatch):
    upload, job = start_import(researcher, csv_file("症状\n发热\n"))
    monkeypatch.setattr(views, "latest_job", lambda *key: run_jobs() or latest_job(*key))
    assert f'hx-get="/jobs/{job.pk}/"' in visit(researcher).get(f"/uploads/{upload.pk}/").text


def test_records_are_found_by_standard_term_and_shown_as_text(visit, researcher, track):
    upload = import_records(researcher, "小溲黄，<b>痛</b>", "发热")
    page = visit(researcher).get(f"/uploads/{upload.pk}/records/", {"q": "尿黄"}).text
    assert "小溲黄<small>尿黄</small></mark>" in page
    assert "&lt;b&gt;" in page
    assert "发热" not in page


def test_a_search_goes_through_a_long_upload_in_stretches(visit, researcher, track, monkeypatch):
    monkeypatch.setattr(search, "ROWS_AT_ONCE", 4)
    monkeypatch.setattr(search, "RECORDS_AT_ONCE", 2)
    cells = ["咳嗽"] * 6 + ["发烧", "发热", "咳嗽", "发热 CT"] + ["咳嗽"] * 5
    url, client = f"/uploads/{import_records(researcher, *cells).pk}/records/", visit(researcher)

    def found(query):
        ids, more = [], f"?q={query}"
        while more:
            page = client.get(url + more).text
            ids += re.findall(r"</td><td>(\d{4})</td>", page)
            more = next(map(html.unescape, re.findall(r'<tr hx-get="([^"]+)"', page)), None)
        return ids, "Nothing matches" in page

    assert found("发热") == (["0007", "0008", "0010"], False)
    assert found("ct") == found("0010") == (["0010"], False)
    assert found("") == ([f"{number:04}" for number in range(1, 16)], False)
    assert found("眩晕") == ([], True)


def test_identifiers_in_a_converted_cell_reach_no_item_and_no_doctor(visit, researcher, doctor, track):
    rows = "病历号,姓名,电话,症状\nZY778899,仇天乐,没有,仇天乐脑壳昏；联系13912345678；没有盗汗；ZY778899复诊"
    upload, _job = start_import(researcher, csv_file(rows))
    run_jobs()
    assert {"***脑壳昏", "联系***********", "********复诊"} < set(track.items.values_list("text", flat=True))
    assert not track.items.filter(text__endswith="*盗汗").exists()
    pages = "".join(visit(doctor).get(f"/review/{track.pk}/?item={item.pk}").text for item in track.items.all())
    assert "脑壳昏" in pages and not re.search("仇天乐|12345678|778899", pages)
    assert "仇天乐脑壳昏" in str(exported(upload)["Long table"])


def test_an_upload_is_its_owners_alone(visit, researcher, admin, track):
    upload = import_records(researcher, "发热")
    for path in ("", "records/", "columns/", "export/workbook/"):
        assert visit(admin).get(f"/uploads/{upload.pk}/{path}").status_code == 404


def test_deleting_an_upload_can_keep_decisions(researcher, doctor, track, django_capture_on_commit_callbacks):
    upload = import_records(researcher, "脑壳痛，张三诉腹痛")
    answer(doctor, track, "脑壳痛", "头痛")
    with django_capture_on_commit_callbacks(execute=True):
        actions.delete_upload(actor=researcher, upload=upload, keep_decisions=True)
    run_jobs()
    assert list(track.items.values_list("text", "occurrences", "cleared")) == [("脑壳痛", 0, False)]
    assert not (Mention.objects.exists() or upload.path.exists() or Job.objects.filter(finished=None).exists())


def test_an_oversized_upload_is_refused_unread(visit, researcher):
    response = visit(researcher).post("/uploads/", CONTENT_LENGTH=str(10**10))
    assert response.status_code == 413
    assert "larger than 500 MB" in response.text
