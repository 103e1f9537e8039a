import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinic.errors import Conflict
from clinic.jobs.models import latest_job
from clinic.scoring import actions, results
from clinic.scoring.models import Study
from clinic.scoring.rubrics import all_rubrics, parse_items
from ml.agreement import report_file
from ml.messages import InputError
from ml.tables import read_sheets
from tests.clinic.steps import csv_file, run_jobs
from tests.clinic.study_steps import closed, draft_study, html, judge, opened, sheet_of, shown


@pytest.fixture
def experts(make_user):
    return [make_user(name, "expert") for name in ("zhao", "qian", "sun")]


def test_a_sheet_is_sampled_masked_and_then_deleted(researcher, expert, visit, settings):
    rows = [f"问{number}电话13812345678;患者王建国，男，咳嗽{number}天;<b>乙</b>" for number in range(30)]
    sheet = "\n".join(["盲评材料;;", "Input;TEXT A;text b", "", *rows])
    form = {"title": "t", "question": "q", "size": 5, "raters": [expert.pk], "file": csv_file(sheet)}
    assert visit(researcher).post("/studies/new/sheet/", form).status_code == 302
    run_jobs()
    study = opened(Study.objects.get())

    assert study.pairs.count() == 5
    for pair in study.pairs.all():
        assert pair.first == f"患者***，男，咳嗽{pair.number - 4}天"
        assert pair.prompt == f"问{pair.number - 4}电话***********"
    assert "&lt;b&gt;乙&lt;/b&gt;" in shown(visit(expert), study, 1)
    assert not list((settings.DATA_DIR / "uploads").iterdir())


def test_pairs_with_an_empty_side_are_left_out_and_counted(researcher, expert):
    study = draft_study(researcher, [expert], "a,b\n甲,乙\n,乙\n\u200b,乙\n甲,")
    assert (study.pairs.count(), study.first_empty, study.second_empty) == (1, 2, 1)


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [("x,y\n1,2", "lacks a column"), ("a,b\n甲,", "nothing to rate"), ("a,b\n甲," + "长" * 20_001, "Row 2 has a text")],
    ids=["headers", "empty", "long"],
)
def test_a_bad_sheet_names_its_fault_and_cannot_open(
    researcher, expert, visit, settings, django_capture_on_commit_callbacks, sheet, cause
):
    study = draft_study(researcher, [expert], sheet)
    assert cause in html(visit(researcher).get(f"/studies/{study.pk}/"))
    with pytest.raises(Conflict):
        opened(study)
    with django_capture_on_commit_callbacks(execute=True):
        actions.delete_study(actor=researcher, study=study)
    assert not list((settings.DATA_DIR / "uploads").iterdir())


def test_raters_must_be_experts(researcher, doctor, settings):
    with pytest.raises(InputError, match="Expert role"):
        draft_study(researcher, [doctor], sheet_of(1))
    assert not list((settings.DATA_DIR / "uploads").iterdir())


def test_opening_freezes_the_design_and_the_rubric(researcher, experts, visit):
    rubric = actions.save_rubric(actor=researcher, rubric=None, name="简表", items="症状 2\n诊断 3")
    study, client = draft_study(researcher, experts, sheet_of(1)), visit(researcher)
    design = {"title": "t", "question": "q", "rubric": rubric.pk, "raters": [experts[0].pk]}
    assert client.post(f"/studies/{study.pk}/edit/", design).status_code == 302
    opened(study)

    client.post(f"/studies/rubrics/{rubric.pk}/", {"name": "改", "items": "分期 9"})
    assert client.post(f"/studies/{study.pk}/edit/", {**design, "question": "other"}).status_code == 422
    assert client.post(f"/studies/{study.pk}/open/").status_code == 409
    study.refresh_from_db()
    assert study.rubric.items == [["分期", 9]]
    assert (study.question, study.rubric_name, study.rubric_items) == ("q", "简表", [["症状", 2], ["诊断", 3]])
    assert [rating.rater for rating in study.ratings] == experts[:1]


def test_the_shipped_rubric_has_the_papers_weights_and_is_only_ever_copied(admin):
    shipped = all_rubrics().get()
    assert "reconstruction" in str(shipped)
    assert {name: points for name, points in shipped.items if points != 3} == dict.fromkeys(
        ["症状", "分子生物学检测", "预后评估"], 2
    )
    actions.save_rubric(actor=admin, rubric=shipped, name="本院", items="症状 5")
    assert [rubric.items for rubric in all_rubrics()] == [shipped.items, [["症状", 5]]]


@given(
    st.dictionaries(st.from_regex(r"[症状CT19-]{1,8}", fullmatch=True), st.integers(1, 100), min_size=1),
    st.sampled_from([" ", "\t", "，", ": ", "\u3000"]),
)
def test_a_rubric_is_read_however_it_is_separated(items, separator):
    text = "\r\n\r\n".join(f"{name}{separator}{points}" for name, points in items.items())
    assert parse_items(text) == list(items.items())


@pytest.mark.parametrize("line", ["CA125", "诊断 0", "诊断 2.5", "诊断 -3", "症状 3", "长" * 200 + " 3"])
def test_a_faulty_rubric_line_is_named(line):
    with pytest.raises(InputError, match="Line 2"):
        parse_items(f"症状 2分\n{line}")


def test_a_rubrics_totals_decide_and_a_repeated_item_counts_once(researcher, expert, visit):
    study = opened(draft_study(researcher, [expert], sheet_of(1), rubric=all_rubrics().get()))
    client = visit(expert)

    def answer(**form):
        status = client.post(f"/studies/{study.pk}/rate/1/", form).status_code
        return study.ratings.get().choice if status == 302 else status

    assert answer(choice="totals") == 422
    assert answer(choice="totals", left_ticks=[30]) == 422
    assert answer(choice="next", left_ticks=[0]) == ""
    assert answer(choice="left", left_ticks=[0, 0], right_ticks=[1]) == "right"
    assert answer(choice="totals", left_ticks=[0, 6, 10], right_ticks=[1, 2]) == "tie"
    assert answer(choice="next", left_ticks=[1], right_ticks=[0]) == "left"
    assert answer(choice="cannot", left_ticks=[1]) == "cannot"


def test_a_rater_skips_resumes_and_revises_until_the_study_closes(researcher, expert, visit):
    study = opened(draft_study(researcher, [expert], sheet_of(3)))
    client, base = visit(expert), f"/studies/{study.pk}"
    assert client.post(f"{base}/rate/1/", {"choice": "next", "left_unsafe": "on"}).url == f"{base}/rate/2/"
    assert study.ratings.get(position=1).left_unsafe
    assert client.post(f"{base}/rate/2/", {"choice": "left"}).url == f"{base}/rate/3/"
    assert client.post(f"{base}/rate/3/", {"choice": "cannot"}).url == f"{base}/rate/1/"
    assert "2 / 3" in html(client.get("/"))
    assert client.get(f"{base}/rate/").url == f"{base}/rate/1/"
    assert client.post(f"{base}/rate/1/", {"choice": "tie"}).url == f"{base}/answers/"
    client.post(f"{base}/rate/2/", {"choice": "right"})
    closed(study)
    assert client.post(f"{base}/rate/2/", {"choice": "left"}).status_code == 409
    assert [rating.choice for rating in study.ratings.order_by("position")] == ["tie", "right", "cannot"]


def test_results_count_pairs_and_leave_out_missing_ratings(researcher, experts):
    study = opened(draft_study(researcher, experts, sheet_of(7)))
    for rater, outcomes in zip(experts, ["WWWLT?-", "WWLLT?-", "WT?-W--"], strict=True):
        judge(study, rater, outcomes)
    figures = closed(study).statistics

    assert figures["overall"]["tally"] == {"wins": 7, "ties": 3, "losses": 3}
    assert (figures["overall"]["cannot_judge"], figures["overall"]["unanswered"]) == (3, 5)
    assert figures["pairs"] == {"wins": 3, "ties": 1, "losses": 1}
    assert (figures["sign_test"]["n"], figures["sign_test"]["p"]) == (4, pytest.approx(10 / 16))
    assert (figures["fleiss"]["n"], figures["alpha"]["n"]) == (3, 5)
    # The first two agree on 4 of 5, and by chance would on (3*2 + 1*1 + 1*2) / 25.
    assert figures["cohen"][0]["plain"]["value"] == pytest.approx((4 / 5 - 9 / 25) / (1 - 9 / 25))
    assert results.most_disputed(study)[0][0].first == "甲3"
    assert {pair.first for pair, _ in results.most_disputed(study)} == {"甲2", "甲3", "甲5"}


@pytest.mark.parametrize(("outcomes", "reason"), [("WWW", "every rating is the same"), ("---", "fewer than two items")])
def test_an_undefined_kappa_is_shown_with_its_reason(researcher, experts, visit, outcomes, reason):
    study = opened(draft_study(researcher, experts, sheet_of(3)))
    for rater in experts:
        judge(study, rater, outcomes)
    assert closed(study).statistics["fleiss"]["value"] is None
    assert f"Undefined: {reason}" in html(visit(researcher).get(f"/studies/{study.pk}/"))


def test_always_choosing_the_left_shows_as_bias_and_favours_no_source(researcher, expert):
    study = opened(draft_study(researcher, [expert], sheet_of(10)))
    for position in range(1, 11):
        actions.rate(actor=expert, study=study, position=position, notes=actions.Notes(), choice="left")
    figures = closed(study).statistics
    assert figures["raters"][0]["sides"]["reading"] == "Favours the left"
    assert figures["raters"][0]["sides"]["p"] == pytest.approx(2 / 2**10)
    assert figures["pairs"] == {"wins": 5, "ties": 0, "losses": 5}


@pytest.mark.parametrize("language", ["en", "zh-hans"])
def test_the_export_has_every_rating_and_the_command_line_reads_it(researcher, experts, visit, tmp_path, language):
    study = opened(draft_study(researcher, experts, sheet_of(5)))
    for rater, outcomes in zip(experts, ["WWLT?", "WLLTW", "WTLW-"], strict=True):
        judge(study, rater, outcomes, comment="=1+1", left_unsafe=True)
    client, out = visit(closed(study).owner), tmp_path / "study.xlsx"
    client.cookies["django_language"] = language
    out.write_bytes(b"".join(client.get(f"/studies/{study.pk}/export/").streaming_content))

    sheets = read_sheets(out)
    _header, *rows = sheets[-2].rows
    assert len({(row[0], row[1]) for row in rows}) == len(rows) == 15
    for row in rows[:-1]:
        assert row[8:] == ["=1+1", *("10" if row[5] == "SYSTEM-ONE" else "01")]
    report = report_file(out)
    assert report["ratings"] == 13
    assert report["fleiss_kappa"] == pytest.approx(study.statistics["fleiss"]["value"])
    assert report["krippendorff_alpha_ordinal"] == pytest.approx(study.statistics["alpha_ordinal"]["value"])


def test_only_an_admin_deletes_a_closed_study_and_nobody_an_open_one(researcher, expert, admin, visit):
    study = opened(draft_study(researcher, [expert], sheet_of(1)))
    url = f"/studies/{study.pk}/delete/"
    assert visit(admin).post(url).status_code == 409
    actions.close_study(actor=admin, study=study)
    assert visit(researcher).post(url).status_code == 409
    assert visit(admin).post(url).status_code == 302
    assert not Study.objects.exists()
    assert latest_job("analyse_study", study.pk).status == "cancelled"
