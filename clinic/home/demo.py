"""A demonstration of all five capabilities and of a study, from model-written samples."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.files import File
from django.db import transaction

from clinic.accounts import actions as accounts
from clinic.accounts.models import User, people
from clinic.accounts.roles import Role
from clinic.cases import actions as cases
from clinic.jobs.models import Job
from clinic.jobs.work import run_here
from clinic.records import actions as records
from clinic.records import holdings
from clinic.records import layouts as record_layouts
from clinic.records.models import Holding
from clinic.replies.actions import consultations
from clinic.review.actions.decisions import Verdict, decide
from clinic.review.models import Decision, State, Track, Vocabulary
from clinic.scoring import actions as studies
from clinic.scoring.models import Choice, Study
from clinic.simplify.actions import passages
from clinic.simplify.drafts import current_rows
from clinic.staging import actions as staging
from clinic.staging import layouts as staging_layouts
from clinic.staging.models import enabled_track
from clinic.staging.stages import group_of
from ml.simplify.predictor import DEFAULT_LEVEL

ACCOUNTS: dict[str, tuple[str, list[str]]] = {
    "demo": ("演示用户", Role.values),
    "demo-doctor": ("演示医生", [Role.DOCTOR]),
    "demo-researcher": ("演示研究员", [Role.RESEARCHER]),
    "demo-expert": ("演示专家", [Role.EXPERT]),
    "demo-admin": ("演示管理员", [Role.ADMIN]),
}


def holds_real_work() -> bool:
    if usernames := set(people().values_list("username", flat=True)):
        return usernames != set(ACCOUNTS)
    # The commands can be used with no account.
    return Decision.objects.exists() or Vocabulary.objects.filter(model_written=False).exists()


@transaction.atomic
def open_accounts(password: str) -> dict[str, User]:
    system, users = accounts.system_user(), {}
    for username, (name, roles) in ACCOUNTS.items():
        if user := people().filter(username=username).first():
            accounts.set_password(actor=user, user=user, password=password)
        users[username] = user or accounts.create_user(
            actor=system, username=username, name=name, password=password, roles=roles
        )
    return users


def load(users: dict[str, User], *, train_cases: bool) -> None:
    owner, doctor = users["demo"], users["demo-doctor"]
    uploads = [_terms(owner, doctor), _staging(owner, doctor), _plain_language(owner, doctor)]
    with _sample("demo/consultations.tsv", "演示问诊.tsv") as file:
        consultations.import_consultations(actor=owner, file=file, cleared=True)
    _studies(owner, [owner, users["demo-expert"]])
    with _sample("lung-cancer-cases.tsv", "演示病例.tsv") as file:
        corpus = cases.create_corpus(actor=owner, name="肺癌演示", file=file, dictionary=None, model_written=True)
    _run_jobs()
    for upload in [*uploads, corpus]:
        holdings.share(actor=owner, holding=upload, users=[users["demo-researcher"]])
    if train_cases:
        cases.find_words(actor=owner, corpus=corpus)
        cases.train_first_model(actor=owner, corpus=corpus)


def _terms(owner: User, doctor: User) -> Holding:
    with _sample("sample.xlsx", "演示病历.xlsx") as file:
        upload = records.upload_file(actor=owner, file=file, cleared=True)
    _run_jobs()
    upload.refresh_from_db()
    records.start_import(actor=owner, upload=upload, layout=record_layouts.guess_layout(dict(upload.preview or [])))
    _run_jobs()
    # A few accepted suggestions give the mapping and the Models page something to show.
    for track in Track.objects.filter(capability="terms"):
        surest = track.items.filter(state=State.FLAGGED).order_by("-suggestion__output__confidence")[:3]
        if verdicts := [Verdict(i.pk, None, i.suggestion_id, i.suggestion.labels) for i in surest if i.suggestion]:
            decide(actor=doctor, track=track, verdicts=verdicts)
    upload.refresh_from_db()
    return upload


def _staging(owner: User, doctor: User) -> Holding:
    with _sample("staging-sample.csv", "演示分期.csv") as file:
        source = staging.upload_sheet(actor=owner, file=file, cleared=True)
    _run_jobs()
    source.refresh_from_db()
    staging.start_import(actor=owner, source=source, layout=staging_layouts.guess_layout(dict(source.preview or [])))
    _run_jobs()
    for item in enabled_track().items.filter(suggestion__output__flagged=False).order_by("pk")[:3]:
        assert item.suggestion
        output = item.suggestion.output
        choice = {letter: output[letter] or "" for letter in "tnm"} | {"group": group_of(output)}
        staging.confirm(actor=doctor, item=item, seen=None, shown=item.suggestion_id, choice=choice)
    source.refresh_from_db()
    return source


def _plain_language(owner: User, doctor: User) -> Holding:
    """One passage is approved, so that there is a handout to print."""
    with _sample("demo/passages.tsv", "演示文本.tsv") as file:
        source = passages.upload(actor=owner, file=file, level=DEFAULT_LEVEL, cleared=True)
    _run_jobs()
    passage = source.passages.earliest("pk")
    texts, shown = [row["text"] for row in current_rows(passage.item)], passage.item.suggestion_id
    passages.approve(actor=doctor, passage=passage, texts=texts, seen=None, shown=shown, acknowledged=True)
    return source


def _studies(owner: User, raters: list[User]) -> None:
    """One with results to read, and one to rate."""
    finished, draw = _open_study(owner, raters, "演示：已结束的评审（评分为随机生成）"), random.Random(0)
    for rating in finished.ratings.select_related("rater"):
        choice = draw.choice([Choice.LEFT, Choice.TIE, Choice.RIGHT])
        studies.rate(actor=rating.rater, study=finished, position=rating.position, notes=studies.Notes(), choice=choice)
    studies.close_study(actor=owner, study=finished)
    _open_study(owner, raters, "演示：病例描述评审")


def _open_study(owner: User, raters: list[User], title: str) -> Study:
    design = studies.Design(title, "哪一段病例描述更完整？", raters)
    with _sample("demo/pairs.tsv", "演示文本对.tsv") as file:
        study = studies.create_sheet_study(actor=owner, design=design, size=6, file=file)
    _run_jobs()
    studies.open_study(actor=owner, study=study)
    study.refresh_from_db()
    return study


@contextmanager
def _sample(path: str, name: str) -> Iterator[File]:
    with (settings.PACKAGE_DIR / "starter" / path).open("rb") as file:
        yield File(file, name=name)


def _run_jobs() -> None:
    run_here(Job.objects.all())
