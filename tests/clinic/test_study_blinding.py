import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinic.accounts.models import AuditEntry
from clinic.scoring import actions
from clinic.scoring.blinding import disguise
from clinic.scoring.rubrics import all_rubrics
from tests.clinic.study_steps import closed, draft_study, html, judge, opened, sheet_of, shown


@pytest.mark.parametrize("with_rubric", [False, True])
def test_a_raters_pages_are_the_same_whichever_source_is_on_the_left(researcher, expert, visit, with_rubric):
    study = opened(draft_study(researcher, [expert], sheet_of(2), rubric=all_rubrics()[0] if with_rubric else None))
    client, base = visit(expert), f"/studies/{study.pk}"
    answer = {"choice": "left", "left_ticks": [0] * with_rubric, "right_unsafe": "on", "comment": "x"}

    def everything_he_gets():
        responses = [client.post(f"{base}/rate/1/", answer), client.get("/"), client.get("/studies/")]
        responses += [client.get(f"{base}/{page}/") for page in ("rate", "rate/1", "rate/2", "answers")]
        return [(response.status_code, response.get("Location"), html(response)) for response in responses]

    before = everything_he_gets()
    # The same texts on the same sides, but from the opposite sources and under other ids.
    for rating in study.ratings.select_related("pair"):
        old = rating.pair
        rating.pair = study.pairs.create(number=old.number + 50, first=old.second, second=old.first)
        rating.pk, rating.swapped = None, not rating.swapped
        rating.save()
        old.delete()

    assert everything_he_gets() == before
    assert [status for status, _, _ in before] == [302, 200, 200, 302, 200, 200, 200]
    assert "SYSTEM-" not in repr(before)
    assert before[4][2].count("Either text may have been written by a machine.") == 1


def test_each_rater_has_his_own_order_and_sides_which_stay_put(researcher, expert, make_user, visit):
    other = make_user("other", "expert")
    study = opened(draft_study(researcher, [expert, other], sheet_of(40)))
    client = visit(expert)
    his = [shown(client, study, position) for position in range(1, 41)]
    hers = [rating.shown_texts for rating in study.ratings.filter(rater=other).order_by("position")]

    numbers = [int(left[1:]) for left, _ in his]
    sides = "".join(left[0] for left, _ in his)
    assert sorted(numbers) == list(range(1, 41)) != numbers
    assert numbers != [int(left[1:]) for left, _ in hers]
    assert set(his) != set(hers)
    assert sides.count("甲") == 20 and sides not in ("甲乙" * 20, "乙甲" * 20)
    assert [shown(client, study, position) for position in range(1, 6)] == his[:5]


def test_an_owner_who_rates_learns_nothing_of_other_answers_until_it_closes(make_user, expert, visit):
    owner = make_user("owner", "admin", "expert")
    study = draft_study(owner, [owner, expert], sheet_of(3))
    client, base = visit(owner), f"/studies/{study.pk}"
    assert "甲" not in html(client.get(f"{base}/"))
    assert client.get(f"{base}/export/").status_code == 409
    opened(study)

    def everything_he_gets():
        pages = ["/", "/studies/", "/jobs/", *(f"{base}/{page}" for page in ("", "edit/", "rate/1/", "answers/"))]
        logged = {repr(entry.detail) for entry in AuditEntry.objects.all()}
        return [html(client.get(page)) for page in pages], logged

    judge(study, expert, "WWW")
    before = everything_he_gets()
    judge(study, expert, "L?T", comment="SECRET", left_unsafe=True)

    assert everything_he_gets() == before
    assert client.get(f"{base}/export/").status_code == 409
    closed(study)
    assert "SECRET" in html(client.get(f"{base}/"))
    assert client.get(f"{base}/export/").status_code == 200


def test_only_named_raters_rate_and_only_the_owner_or_an_admin_manages(researcher, expert, admin, make_user, visit):
    study = opened(draft_study(researcher, [expert], sheet_of(2)))
    base, stranger = f"/studies/{study.pk}", make_user("stranger", "expert", "researcher")
    client = visit(stranger)
    for page in ("", "edit/", "export/", "rate/", "rate/1/", "answers/"):
        assert client.get(f"{base}/{page}").status_code == 404
    for page in ("open/", "close/", "delete/", "rate/1/"):
        assert client.post(f"{base}/{page}", {"choice": "left"}).status_code == 404
    assert "试评" not in html(client.get("/studies/"))
    with pytest.raises(actions.PermissionDenied):
        actions.close_study(actor=stranger, study=study)
    with pytest.raises(actions.PermissionDenied):
        actions.rate(actor=stranger, study=study, position=1, notes=actions.Notes(), choice="left")

    assert visit(admin).post(f"{base}/close/").status_code == 302
    assert [visit(expert).get(f"{base}/{page}").status_code for page in ("", "export/")] == [403, 403]


@pytest.mark.parametrize(
    ("typed", "generated"),
    [
        ("咳嗽３天，\r\n\u3000\u3000行ＣＴ（平扫）。", "咳嗽 3 天, 行 CT(平扫)."),
        ("咳嗽三天，痰中带血。", "咳 嗽 三 天 ， 痰 中 带 血 。"),
        ("诊断：肺癌。建议手术。", "【AI生成】\n## 诊断:\n- **肺癌**。\n- 建议\u200b手术。"),
        ("患者王建国，男，电话13812345678。", "患者**, 男, 电话 139 0000 1111."),
        ("The patient’s heart (left side) is weak.", "The patient 's heart ( left side )\n is weak ."),
    ],
)
def test_layout_does_not_tell_a_typist_from_a_model(typed, generated):
    assert disguise(typed) == disguise(generated) != ""


@pytest.mark.parametrize(
    "text", ["肿物3*3*2cm，白细胞5.2×10⁹/L，12:30服1,000mg。", "过敏史：无 发热三天", "Take .5 mg, not 5 mg."]
)
def test_disguising_keeps_the_meaning(text):
    assert disguise(text) == text


@given(st.text("肺癌ab12 \n\t,，.*#-（)\0"))
def test_disguising_gives_one_line_with_the_same_words(text):
    result = disguise(text)
    assert result == " ".join(result.split()) and "\0" not in result
    assert list(filter(str.isalpha, result)) == list(filter(str.isalpha, text))
