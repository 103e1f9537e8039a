import io
import json
import zipfile
from datetime import timedelta
from itertools import product

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from clinic.errors import Conflict
from clinic.jobs import actions as jobs
from clinic.review.actions.decisions import decide, undo
from clinic.review.actions.items import is_held_out
from clinic.review.models import State
from clinic.training import actions, handlers, quality
from clinic.training.models import Comparison
from ml.messages import InputError
from tests.clinic.steps import answer, current_terms, import_records, import_sheet, run_jobs, verdict

# Dialect that shares no character with its term, so that only decisions can teach it.
DIALECT = {"脑壳昏": "头痛", "拉稀": "便溏", "吃不下": "纳差", "身上烫": "发热"}
FRAMES = list(product(["", "有点", "一直", "老是", "最近", "偶尔", "夜里"], ["", "了", "得很", "两天", "厉害", "三周"]))
WORDINGS = {f"{before}{word}{after}": term for word, term in DIALECT.items() for before, after in FRAMES}
TRAIN_SIDE = [text for text in WORDINGS if not is_held_out(text)]
TEST_SIDE = [text for text in WORDINGS if is_held_out(text)]


def retrain(admin, track):
    run = actions.retrain(actor=admin, track=track, method="fast")
    run_jobs()
    run.refresh_from_db()
    assert run.version, run.job.error
    return run.version


def test_a_run_learns_only_from_standing_cleared_train_side_decisions(researcher, doctor, admin, track):
    kept, undone, split, half_reviewed, unreviewed, uncleared = TRAIN_SIDE[:6]
    import_records(researcher, kept, undone, split, half_reviewed, unreviewed, TEST_SIDE[0])
    import_records(researcher, uncleared, cleared=False)
    for text in (kept, uncleared, TEST_SIDE[0]):
        answer(doctor, track, text, "头痛")
    answer(doctor, track, split, wrong_split=True)
    undo(actor=doctor, track=track, batch=answer(doctor, track, undone, "头痛"))
    track.double_review = True
    answer(doctor, track, half_reviewed, "头痛")

    run = actions.retrain(actor=admin, track=track, method="fast")
    track.double_review = False
    answer(doctor, track, unreviewed, "头痛")
    run_jobs()
    assert [decision.item.text for decision in track.versions.get(run=run).decisions.all()] == [kept]


def test_with_nothing_new_it_says_so(visit, admin, track):
    page = visit(admin).post(f"/models/{track.pk}/retrain/", {"method": "fast"}, follow=True)
    assert "nothing new to learn" in page.text
    assert track.runs.count() == 1


def test_corrections_train_a_better_model_that_a_person_promotes_and_can_roll_back(
    visit, researcher, doctor, admin, track, settings
):
    settings.SPOT_CHECK_SHARE = 1
    import_records(researcher, *WORDINGS, "昨天拉稀")
    decide(actor=doctor, track=track, verdicts=[verdict(track, text, term) for text, term in WORDINGS.items()])
    first, decided = track.live().version, dict(track.items.values_list("text", "decision"))
    assert quality.corrections(track, first.pk).share > 0.5

    candidate = retrain(admin, track)
    comparison = candidate.comparisons.get()
    assert track.live().version == first
    assert (comparison.n, comparison.worse) == (len(TEST_SIDE), 0)
    assert 0 < comparison.low < comparison.difference < comparison.high
    client = visit(admin)
    assert "clearly better" in client.get(f"/models/versions/{candidate.pk}/").text

    client.post(f"/models/versions/{candidate.pk}/")
    run_jobs()
    assert current_terms(track, "昨天拉稀") == ["便溏"]
    assert track.items.get(text="昨天拉稀").state == State.SPOT_CHECK
    undo(actor=doctor, track=track, batch=answer(doctor, track, "昨天拉稀", "便溏"))
    assert quality.unflagged_errors(track, candidate.pk).whole == 0

    strictest = max(point["threshold"] for point in candidate.summary["curve"])
    assert "Errors caught" in client.get(f"/models/{track.pk}/").text
    client.post(f"/models/releases/{track.live().pk}/threshold/", {"threshold": strictest})
    assert track.live().threshold == strictest

    promoted = track.live()
    assert client.post(f"/models/releases/{promoted.pk}/roll-back/").status_code == 302
    assert client.post(f"/models/releases/{promoted.pk}/roll-back/").status_code == 409
    run_jobs()
    assert track.items.get(text="昨天拉稀").suggestion.version == first == track.live().version
    assert dict(track.items.values_list("text", "decision")) == decided


def test_an_undone_decision_does_not_come_back_through_the_model_that_learnt_it(researcher, doctor, admin, track):
    import_records(researcher, TRAIN_SIDE[0])
    batch = answer(doctor, track, TRAIN_SIDE[0], "咳嗽")
    actions.promote(actor=admin, version=retrain(admin, track))
    track.refresh_from_db()
    undo(actor=doctor, track=track, batch=batch)
    run_jobs()
    assert track.items.get().suggestion.version == track.live().version
    assert track.items.get().state == State.FLAGGED


def test_a_worse_or_uncompared_candidate_is_held_back(researcher, admin, vocabulary, track):
    import_sheet(researcher, vocabulary, f"original,standard\n{TRAIN_SIDE[0]},头痛\n", holds="pairs")
    candidate = retrain(admin, track)
    candidate.comparisons.all().delete()
    with pytest.raises(Conflict):
        actions.promote(actor=admin, version=candidate)
    Comparison.objects.create(candidate=candidate, live=track.live().version, n=10, difference=-0.1)
    with pytest.raises(InputError, match="Give a reason"):
        actions.promote(actor=admin, version=candidate, reason=" ")
    assert actions.promote(actor=admin, version=candidate, reason="New ward").reason == "New ward"


def test_a_trigger_starts_one_run_and_promotes_nothing(researcher, doctor, admin, track):
    actions.configure(actor=admin, track=track, double_review=False, retrain_after=2, retrain_nightly=False)
    import_records(researcher, *TRAIN_SIDE[:2])
    for text, runs in zip(TRAIN_SIDE, (1, 2), strict=False):
        answer(doctor, track, text, "头痛")
        handlers.start_triggered_runs()
        handlers.start_triggered_runs()
        assert track.runs.count() == runs
    run_jobs()
    assert (track.versions.count(), track.live().version.number) == (2, 1)


def test_nightly_retraining_waits_for_the_night_and_runs_once(researcher, doctor, admin, track, monkeypatch):
    actions.configure(actor=admin, track=track, double_review=False, retrain_after=None, retrain_nightly=True)
    track.runs.update(created=timezone.now() - timedelta(days=2))
    import_records(researcher, *TRAIN_SIDE[:3])
    for text, night, runs in zip(TRAIN_SIDE, (range(0), range(24), range(24)), (1, 2, 2), strict=False):
        monkeypatch.setattr(handlers, "NIGHT_HOURS", night)
        answer(doctor, track, text, "头痛")
        handlers.start_triggered_runs()
        run_jobs()
        assert track.runs.count() == runs


def test_a_cancelled_run_can_be_resumed(researcher, admin, vocabulary, track):
    import_sheet(researcher, vocabulary, f"original,standard\n{TRAIN_SIDE[0]},头痛\n", holds="pairs")
    run = actions.retrain(actor=admin, track=track, method="fast")
    jobs.cancel(actor=admin, job=run.job)
    run_jobs()
    assert track.versions.count() == 1
    jobs.retry(actor=admin, job=run.job)
    run_jobs()
    assert track.versions.count() == 2


def _archive(visit, admin, version):
    return b"".join(visit(admin).get(f"/models/versions/{version.pk}/download/").streaming_content)


def _import(admin, track, content):
    job = actions.import_model(actor=admin, track=track, archive=ContentFile(content, name="model.zip"))
    run_jobs()
    job.refresh_from_db()
    return job


def test_a_downloaded_model_holds_no_record_text_and_imports_as_a_candidate(
    visit, researcher, admin, vocabulary, track
):
    pairs = "".join(f"{text},{WORDINGS[text]}\n" for text in TRAIN_SIDE[::4])
    import_sheet(researcher, vocabulary, "original,standard\n" + pairs, holds="pairs")
    version = retrain(admin, track)
    content = _archive(visit, admin, version)
    for word in DIALECT:
        assert word.encode() not in content
        assert json.dumps(word).strip('"').encode() not in content
    assert _import(admin, track, content).status == "done"
    imported = track.versions.last()
    assert (imported.number, imported.checksum) == (3, version.checksum)
    assert "From another installation" in visit(admin).get(f"/models/versions/{imported.pk}/").text


def test_a_damaged_model_is_refused(visit, admin, track):
    content = io.BytesIO(_archive(visit, admin, track.live().version))
    assert "damaged" in _import(admin, track, content.getvalue()[:-100]).message
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr("weights.pkl", b"\x80\x04.")
    assert "weights.pkl" in _import(admin, track, content.getvalue()).message
    assert track.versions.count() == 1
