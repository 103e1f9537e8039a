"""Confirming stages, and what follows from it: the cohort and retraining."""

from itertools import product

import pytest

from clinic.review import datasets
from clinic.review.models import Decision
from clinic.staging import stages
from clinic.staging.cards import Card
from clinic.training import actions as training
from ml.staging import groups
from tests.clinic.staging_steps import EARLY, SPREAD, exported, import_sheet, items, paste, staging_track, step
from tests.clinic.steps import run_jobs


@pytest.fixture(autouse=True)
def track(_isolated):
    return staging_track()


def fresh(item):
    item.refresh_from_db()
    return item


def test_even_an_unflagged_stage_waits_for_a_doctor_and_confirming_it_is_no_correction(
    visit, researcher, doctor, track
):
    item = paste(researcher, EARLY)
    assert not item.suggestion.output["flagged"]
    card = visit(doctor).get(track.queue_url).context["card"]
    preset = " ".join(row["chosen"] for row in card.choices)
    assert step(visit(researcher), item, preset).status_code == 403
    assert "Everything here has been reviewed" in step(visit(doctor), item, preset).text
    assert (fresh(item).state, item.decision.corrected) == ("confirmed", False)
    assert "IA2" in visit(doctor).get("/staging/confirmed/").text


def test_the_card_says_what_is_missing(visit, doctor, track):
    paste(doctor, "右肺下叶腺癌，肿瘤最大径2.4cm。")
    assert "N is missing" in visit(doctor).get(track.queue_url).text


@pytest.mark.parametrize(
    ("year", "answer", "saved"),
    [
        ("2025", "T1b N1 M0 IIA", True),
        ("2020", "T1b N1 M0 IIA", False),
        ("2020", "T1b N1 M0 IIB", True),
        ("2020", "T1b N2a M0 IIIA", False),
        ("2025", "- - - IV", True),
        ("2025", "Tis N0 M0 0", True),
        ("2025", "T1b N0 M0 IV", False),
        ("2025", "T1b N0 M0 -", False),
    ],
)
def test_a_stage_must_fit_its_categories_in_the_records_edition(visit, doctor, year, answer, saved):
    item = paste(doctor, EARLY, year=year)
    assert step(visit(doctor), item, answer).status_code == (200 if saved else 422)
    assert Decision.objects.exists() == saved


def test_whatever_the_page_regroups_to_is_on_the_page_and_is_accepted():
    for edition, known in groups.CATEGORIES.items():
        for tnm in product(*(("", *known[letter]) for letter in "TNM")):
            follows, allowed = stages.regrouping()[edition][" ".join(tnm)]
            assert set(allowed.split()) <= set(stages.group_choices(edition))
            assert not follows or stages.staged(*tnm, follows, edition)["substage"] == follows


def test_skip_undo_and_a_stale_form(visit, doctor, colleague, track):
    early, spread, client = paste(doctor, EARLY), paste(doctor, SPREAD), visit(doctor)
    assert step(client, early, action="skip").context["card"].item == spread
    last = step(client, early, "T2a N0 M0 IB").context["last"]
    assert step(client, early, "T2a N0 M0 IB").status_code == 200, "a form sent twice is not stale"
    assert step(visit(colleague), early, "T3 N0 M0 IIB").status_code == 409
    assert Card(fresh(early)).confirmed["substage"] == "IB"
    assert visit(colleague).post("/staging/review/undo/", {"batch": last.batch}).status_code == 403
    assert client.post("/staging/review/undo/", {"batch": last.batch}).context["card"].item == early
    assert not Card(fresh(early)).confirmed


def test_double_review_is_blind_and_not_final_until_settled(visit, researcher, doctor, colleague, make_user, track):
    track.double_review = True
    track.save()
    source = import_sheet(researcher, f"病历\n{EARLY}\n")
    [item], third = items(source), make_user("third", "doctor")

    def final():
        return next(iter(exported(visit(researcher), source).values()))[1][2]

    step(visit(doctor), item, "T4 N0 M0 IIIA")
    page = visit(colleague).get(track.queue_url)
    assert "T4 N0" not in page.text.split('id="card"')[1] and page.context["card"].choices[0]["chosen"] == "T1b"
    assert final() == ""
    step(visit(colleague), fresh(item), "T3 N0 M0 IIB")
    assert "T4 N0 M0" in visit(third).get(track.queue_url).text.split('id="card"')[1]
    assert final() == ""
    step(visit(third), fresh(item), "T3 N0 M0 IIB")
    assert final() == "IIB"


def test_the_cohort_counts_confirmed_records_once(visit, researcher, doctor, make_user):
    rows = [(EARLY, 2), (EARLY, 2), (EARLY, 8), (EARLY, 30), (SPREAD, 90), ("胃癌术后", ""), ("肺原位腺癌TisN0M0", "")]
    sheet = "病历,CEA\n" + "\n".join(f"{text},{value}" for text, value in rows)
    twice, _same, high, corrected, _pending, other, in_situ = items(import_sheet(researcher, sheet))
    import_sheet(researcher, sheet)
    answers = {twice: "T1b N0 M0 IA2", high: "T2a N0 M0 IB", corrected: "T3 N0 M0 IIB", in_situ: "Tis N0 M0 0"}
    for item, answer in answers.items():
        step(visit(doctor), item, answer)
    step(visit(doctor), other, action="none")

    cohort = visit(researcher).get("/staging/cohort/").context["cohort"]
    assert [(band["count"], band["pending"]) for band in cohort.distribution] == [
        (1, 0),
        (3, 0),
        (1, 0),
        (0, 0),
        (0, 1),
        (1, 0),
    ]
    assert cohort.pairs == {("I", "I"): 3, ("II", "I"): 1, ("", ""): 1, ("0", "0"): 1}
    assert cohort.markers[1]["cells"][0] == {"median": "2", "low": "2", "high": "5", "raised": 1, "count": 3}
    assert visit(doctor).get("/staging/cohort/").context["cohort"].total == 7
    assert visit(make_user("stranger", "researcher")).get("/staging/cohort/").context["cohort"].total == 0


def test_only_cleared_confirmed_records_retrain(visit, researcher, doctor, admin, track):
    source = import_sheet(researcher, "病历\n" + "\n".join(f"{EARLY}第{n}次复诊" for n in range(20)))
    for item in items(source):
        step(visit(doctor), item, "T3 N0 M0 IIB")
    assert not datasets.learnable(track)
    visit(researcher).post(f"/staging/{source.pk}/cleared/", {"cleared": "on"})
    training.retrain(actor=admin, track=track, method="reader")
    run_jobs()
    version = track.versions.last()
    assert version.summary["stages"] == {"II": datasets.learnable(track).count()}
    assert 0 < version.comparisons.get().n == 20 - version.examples
    assert set(version.summary["metrics"]) <= set(track.traits.metric_names)
    assert "Stage right" in visit(admin).get(f"/models/versions/{version.pk}/").text
