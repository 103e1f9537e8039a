from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from clinic.errors import Conflict
from clinic.review import queues
from clinic.review.actions.claims import claim_next
from clinic.review.actions.decisions import decide, undo
from clinic.review.models import Decision, Item, State
from clinic.training import quality
from clinic.training.actions import configure
from tests.clinic.steps import answer, current_terms, import_records, verdict

HTMX = {"HX-Request": "true"}


@pytest.fixture
def queue(researcher, track):
    import_records(researcher, "咳嗽不止，脑壳痛，胸闷气短，发热", "脑壳痛，咳嗽不止", "脑壳痛")
    return track


def next_text(doctor, track):
    return [Item.objects.get(pk=pk).text for pk in claim_next(actor=doctor, track=track)]


def step(client, track, wording, action, *terms, **fields):
    shown = verdict(track, wording, *terms)
    form = {"item": shown.item_id, "seen": shown.seen_decision or "", "shown": shown.shown, "action": action}
    form |= {"labels": [label.pk for label in shown.labels], **fields}
    return client.post(f"/review/{track.pk}/step/", form, headers=HTMX)


def test_the_most_frequent_free_term_comes_first_and_is_kept_on_reload(doctor, colleague, queue):
    assert next_text(doctor, queue) == ["脑壳痛"]
    assert next_text(colleague, queue) == ["咳嗽不止"]
    assert next_text(doctor, queue) == ["脑壳痛"]


def test_a_claim_lapses(doctor, colleague, queue):
    next_text(doctor, queue)
    queue.items.exclude(claimed_by=None).update(claimed_until=timezone.now() - timedelta(seconds=1))
    assert next_text(colleague, queue) == ["脑壳痛"]
    assert next_text(doctor, queue) == ["咳嗽不止"]


def test_an_empty_queue_does_not_claim_to_be_finished_while_others_hold_the_rest(visit, doctor, colleague, queue):
    claim_next(actor=colleague, track=queue, count=10)
    assert "Held by colleagues: 3" in visit(doctor).get(queue.queue_url).text


def test_a_stale_form_gets_409_and_overwrites_nothing(visit, doctor, colleague, queue):
    answer(colleague, queue, "脑壳痛", "头痛")
    response = step(visit(doctor), queue, "脑壳痛", "save", "发热", seen="")
    assert response.status_code == 409
    assert "A colleague decided this" in response.text
    assert current_terms(queue, "脑壳痛") == ["头痛"]


def test_a_form_sent_again_after_a_lost_reply_is_saved_once(doctor, queue):
    form = verdict(queue, "脑壳痛", "头痛")
    assert decide(actor=doctor, track=queue, verdicts=[form]) == decide(actor=doctor, track=queue, verdicts=[form])
    assert Decision.objects.count() == 1


def test_each_kind_of_answer(visit, doctor, queue):
    client = visit(doctor)
    assert step(client, queue, "脑壳痛", "save").status_code == 422
    step(client, queue, "胸闷气短", "save", "胸闷", "气短")
    step(client, queue, "咳嗽不止", "propose", text="久咳")
    step(client, queue, "脑壳痛", "split", "头痛", text="应与下一句相连")
    step(client, queue, "发热", "none", "发热")
    assert current_terms(queue, "胸闷气短") == ["胸闷", "气短"]
    assert current_terms(queue, "咳嗽不止") == ["久咳"]
    assert queue.vocabulary.labels.get(term="久咳").status == "proposed"
    assert current_terms(queue, "发热") == current_terms(queue, "脑壳痛") == []
    assert queue.items.get(text="脑壳痛").decision.note == "应与下一句相连"
    assert queues.coverage(queue).settled == 1


def test_a_question_goes_to_a_colleague_and_not_back_to_the_asker(visit, doctor, colleague, queue):
    step(visit(doctor), queue, "脑壳痛", "ask", text="是方言吗")
    assert next_text(doctor, queue) == ["咳嗽不止"]
    assert "是方言吗" in visit(colleague).get(queue.queue_url).text


@pytest.mark.parametrize("query", ["便溏", "biantang", "bian'tang", "BT", "s10"])
def test_search_by_characters_pinyin_initials_or_code(visit, doctor, track, query):
    labels = visit(doctor).get(f"/review/{track.pk}/search/", {"q": query}).context["labels"]
    assert labels[0].term == "便溏"


def test_a_page_is_approved_and_undone_as_one_step(visit, doctor, queue):
    client = visit(doctor)
    items = [item for item, _ in client.get(f"/review/{queue.pk}/page/").context["rows"]]
    assert len(items) >= 2
    ids = [item.pk for item in items]
    client.post(
        f"/review/{queue.pk}/page/",
        {"listed": ids, "approved": ids, **{f"{item.pk}-shown": item.suggestion_id for item in items}},
    )
    assert set(queue.items.filter(state=State.CONFIRMED)) == set(items)
    client.post(f"/review/{queue.pk}/undo/", {"batch": queues.last_batch(doctor, queue).batch})
    assert queue.items.filter(queued=True).count() == 3
    assert Decision.objects.count() == 2 * len(items)


def test_undo_restores_the_earlier_decision_and_never_reaches_past_a_later_one(doctor, colleague, queue):
    first = answer(doctor, queue, "脑壳痛", "头痛")
    second = answer(colleague, queue, "脑壳痛", "发热")
    with pytest.raises(Conflict):
        undo(actor=doctor, track=queue, batch=first)
    with pytest.raises(PermissionDenied):
        undo(actor=doctor, track=queue, batch=second)
    undo(actor=colleague, track=queue, batch=second)
    assert current_terms(queue, "脑壳痛") == ["头痛"]


def test_only_doctors_decide(admin, queue):
    with pytest.raises(PermissionDenied):
        answer(admin, queue, "脑壳痛", "头痛")


def test_a_doctor_sees_the_sentence_with_identifiers_masked(visit, researcher, doctor, track):
    import_records(researcher, "电话13812345678，脑壳痛。另一句话")
    page = visit(doctor).get(track.queue_url, {"item": track.items.get(text="脑壳痛").pk}).text
    assert "***，<mark>脑壳痛</mark>" in page
    assert "13812345678" not in page
    assert "另一句话" not in page


def test_double_review_is_blind_and_a_third_doctor_settles(visit, make_user, admin, doctor, colleague, queue):
    configure(actor=admin, track=queue, double_review=True, retrain_after=None, retrain_nightly=False)
    queue.refresh_from_db()
    third = make_user("third", "doctor")
    step(visit(doctor), queue, "脑壳痛", "propose", text="巅顶痛")
    assert next_text(doctor, queue) == ["咳嗽不止"]
    with pytest.raises(Conflict):
        answer(doctor, queue, "脑壳痛", "巅顶痛")
    for path in ("", "page/", "mapping/"):
        assert "巅顶痛" not in visit(colleague).get(queue.queue_url + path).text

    answer(colleague, queue, "脑壳痛", "头痛")
    assert queue.items.get(text="脑壳痛").state == State.DISPUTED
    assert "脑壳痛" not in next_text(colleague, queue) + next_text(doctor, queue)
    assert "巅顶痛" in visit(third).get(queue.queue_url).text
    answer(third, queue, "脑壳痛", "头痛")
    assert current_terms(queue, "脑壳痛") == ["头痛"]

    for one in (doctor, colleague):
        answer(one, queue, "咳嗽不止", "咳嗽")
        answer(one, queue, "胸闷气短", "胸闷", "气短")
    assert queue.items.filter(state=State.CONFIRMED).count() == 3
    [(_, _, kappa)] = quality.double_review_kappas(queue)
    # They agree on 2 of 3, and chance gives 2/9.
    assert (kappa.n, kappa.value) == (3, pytest.approx((2 / 3 - 2 / 9) / (1 - 2 / 9), abs=1e-3))
