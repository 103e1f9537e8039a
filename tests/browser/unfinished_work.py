"""Runs inside a demonstration, and adds the states that its pages need and that the demonstration lacks."""

from django.core.files.base import ContentFile
from django.urls import reverse

from clinic.accounts import actions as accounts
from clinic.accounts.models import User
from clinic.cases.models import Corpus, NewWord
from clinic.jobs.models import Job
from clinic.jobs.work import run_here
from clinic.records import actions as records
from clinic.records.erasure.actions import find_patient
from clinic.review.models import Answer, Label, ModelVersion, Release, State, Vocabulary
from clinic.scoring import actions as studies
from clinic.scoring.rubrics import all_rubrics
from clinic.staging import actions as staging
from clinic.terms import actions as terms
from clinic.training import actions as training
from tests.installation import PASSWORD


def add():
    """Returns the paths to which no link leads."""
    owner, expert = User.objects.get(username="demo"), User.objects.get(username="demo-expert")
    accounts.create_user(actor=owner, username="no-role", password=PASSWORD, roles=[])
    accounts.create_user(actor=owner, username="recruit", password=PASSWORD, roles=["doctor"], temporary=True)
    records.upload_file(actor=owner, file=_file("病历号,症状\n00123,头疼\n"), cleared=False)
    staging.upload_sheet(actor=owner, file=_file("编号,病历\n1,右肺上叶肿块3cm\n"), cleared=False)
    vocabulary = Vocabulary.objects.earliest("pk")
    sheet = terms.upload_sheet(actor=owner, vocabulary=vocabulary, file=_file("term\n心中懊恼\n"), holds="terms")
    unreadable = terms.upload_sheet(actor=owner, vocabulary=vocabulary, file=_file("甲,乙\n"), holds="pairs")
    training.retrain(actor=owner, track=Vocabulary.objects.get(kind="treatments").track, method="fast")
    find_patient(actor=owner, identifier="00123")
    pairs = "文本A,文本B\n咳嗽两个月，活检为鳞癌。,咳嗽一段时间。\n体检发现结节。,气短一个月。\n"
    design = studies.Design("评分表", "哪一段更完整？", [expert], rubric=all_rubrics().first())
    by_rubric, _draft = (
        studies.create_sheet_study(actor=owner, design=design, size=2, file=_file(pairs)) for _ in range(2)
    )
    run_here(Job.objects.all())
    studies.open_study(actor=owner, study=by_rubric)
    training.retrain(actor=owner, track=vocabulary.track, method="fast")
    _stand_in_for_a_generator(owner)
    return [reverse("terms:sheet", args=[each.pk]) for each in (sheet, unreadable)]


def _stand_in_for_a_generator(owner):
    """Only its rows, since training one takes minutes and the pages read nothing else."""
    corpus = Corpus.objects.get()
    word = Label(vocabulary=corpus.dictionary, term="磨玻璃结节", status=Label.Status.PROPOSED).with_spellings()
    word.save()
    NewWord.objects.create(label=word, count=9, pmi=5, left_entropy=1, right_entropy=1, before="右肺", after="，复查")
    version = ModelVersion.objects.create(
        track=corpus.track, number=1, method="small", summary={}, examples=60, created_by=owner
    )
    Release.objects.create(track=corpus.track, version=version, created_by=owner)
    item = corpus.track.items.create(key="synthetic:1", text="肺癌", held_out=False, spot_check=False)
    item.suggestion = Answer.objects.create(item=item, version=version, output={"text": "咳嗽两月。", "reasons": []})
    item.state = State.MACHINE
    item.save()


def _file(text):
    return ContentFile(text.encode(), name="新文件.csv")
