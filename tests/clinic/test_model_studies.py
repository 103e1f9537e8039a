"""Studies whose texts are written by real versions: the simplifier's glossary method, which needs no training."""

from dataclasses import replace

import pytest
from django.db import transaction
from django.urls import reverse

from clinic.jobs.models import Job, latest_job
from clinic.jobs.work import run
from clinic.review import datasets
from clinic.review.actions.decisions import Verdict, import_decisions
from clinic.review.actions.items import ensure_items, request_suggestions
from clinic.review.capabilities import CAPABILITIES
from clinic.review.models import Track
from clinic.scoring import actions
from clinic.scoring.models import Study
from clinic.scoring.verdicts import lost_to
from clinic.training import actions as training
from ml.messages import InputError
from tests.clinic.steps import run_jobs
from tests.clinic.study_steps import closed, html, judge, opened


def import_examples(user, track, numbers, plain="{user} says {number} had a\n heart attack."):
    lines = {f"case {number}": {"text": f"Case {number} had a myocardial infarction."} for number in numbers}
    with transaction.atomic():
        ids = ensure_items(track, lines)
        outputs = [{"text": plain.format(user=user.username, number=number)} for number in numbers]
        verdicts = [Verdict(ids[key], None, None, output=output) for key, output in zip(lines, outputs, strict=True)]
        import_decisions(actor=user, track=track, verdicts=verdicts)


@pytest.fixture
def versions(admin, researcher, monkeypatch):
    """A live version and a candidate. The researcher's examples are cases 0 to 59, and the admin's 60 to 119."""
    monkeypatch.setitem(CAPABILITIES, "simplify", replace(CAPABILITIES["simplify"], chunk_size=2))
    track = Track.objects.create(capability="simplify")
    for user, numbers in (researcher, range(60)), (admin, range(60, 120)):
        import_examples(user, track, numbers)
        training.retrain(actor=admin, track=track, method="glossary")
        run_jobs()
    live, candidate = track.versions.order_by("number")
    return live, candidate


def start(owner, rater, first, second, size=3):
    design = actions.Design("t", "q", [rater])
    return actions.create_model_study(actor=owner, design=design, size=size, first=first, second=second)


def test_a_link_prefills_a_study_of_a_version_against_held_out_originals(versions, admin, expert, visit):
    client, candidate = visit(admin), versions[1]
    url = f"/studies/new/?first={candidate.pk}&second=originals"
    form = client.get(url).context["form"]
    prefilled = {name: form[name].value() for name in ("first", "second", "title", "question", "size")}
    assert client.post(url, {**prefilled, "raters": [expert.pk]}).status_code == 302
    run_jobs()

    study, held_out = Study.objects.get(), datasets.held_out(candidate.track)
    assert (study.first_version, study.second_version, study.ready) == (candidate, None, True)
    assert {pair.number for pair in study.pairs.all()} == {decision.item_id for decision in held_out}
    assert not candidate.decisions.filter(item__in=study.pairs.values("number")).exists()
    for pair in study.pairs.all():
        number = int(pair.prompt.split()[1])
        assert pair.prompt == f"Case {number} had a myocardial infarction."
        assert "heart attack" in pair.first and pair.first.startswith(f"Case {number} ")
        assert pair.second == f"{'researcher' if number < 60 else 'admin'} says {number} had a heart attack."


def test_a_researcher_draws_only_examples_of_her_own(versions, researcher, expert, make_user, visit):
    study = start(researcher, expert, versions[0], None, size=100)
    run_jobs()
    assert {pair.second.split()[0] for pair in study.pairs.all()} == {"researcher"}

    other = make_user("other", "researcher")
    with pytest.raises(InputError, match="no held-out examples that you may use"):
        start(other, expert, versions[0], None)
    assert "no text model for you" in html(visit(other).get(f"/studies/new/?first={versions[0].pk}"))
    with pytest.raises(InputError, match="two different versions"):
        start(researcher, expert, versions[0], versions[0])


def test_writing_gives_way_resumes_and_leaves_out_empty_texts(versions, researcher, expert, admin):
    track = versions[0].track
    usable = datasets.held_out(track).count()
    import_examples(admin, track, range(120, 160), plain=" ")
    study = start(admin, expert, versions[0], None, size=100)
    request_suggestions(track, researcher)

    run(latest_job("write_pairs", study.pk).pk)
    assert Job.objects.values_list("status", "cursor").get(kind="write_pairs") == ("queued", 2)
    run_jobs()
    study.refresh_from_db()
    assert (study.pairs.count(), study.first_empty) == (usable, 0)
    assert study.second_empty == datasets.held_out(track).count() - usable > 0


@pytest.mark.parametrize("candidate_is_first", [True, False])
def test_the_promotion_page_shows_a_lost_study_only_once_it_closes(versions, admin, expert, visit, candidate_is_first):
    live, candidate = versions
    study = start(admin, expert, *((candidate, live) if candidate_is_first else (live, candidate)))
    run_jobs()
    opened(study)
    client, page = visit(admin), reverse("training:version", args=[candidate.pk])
    before = html(client.get(page))
    judge(study, expert, "LLW" if candidate_is_first else "WWL")

    assert f"/studies/{study.pk}/" in before and f"first={candidate.pk}&amp;second={live.pk}" in before
    assert html(client.get(page)) == before
    assert not lost_to(candidate, live)
    closed(study)
    assert lost_to(candidate, live) and not lost_to(live, candidate)
    assert "Experts preferred the live version" in html(client.get(page))
