from typing import IO

from django.core.files import File
from django.db import transaction

from clinic.accounts.actions import audit, authorise, system_user
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.bulk import insert_rows
from clinic.errors import Conflict
from clinic.files import store
from clinic.jobs.actions import enqueue
from clinic.jobs.models import Job, latest_job, live_workers
from clinic.review import datasets
from clinic.review.actions.items import lock, outdate_suggestions
from clinic.review.models import ModelVersion, Release, Track
from clinic.scoring.verdicts import lost_to
from clinic.training.models import Comparison, Endpoint, TrainingRun
from ml import folders
from ml.capabilities import GPU_METHODS, METHODS
from ml.messages import InputError, gettext_noop

LIVE_CHANGED = gettext_noop("The live version changed while the page was open. Look at it again.")


@transaction.atomic
def retrain(*, actor: User, track: Track, method: str) -> TrainingRun:
    authorise(actor, Permission.ADMINISTER)
    if method not in METHODS[track.capability]:
        methods = ", ".join(METHODS[track.capability])
        raise InputError(gettext_noop("Choose one of these methods: %(methods)s."), methods=methods)
    lock(track)
    if (job := latest_job("train", track.pk)) and job.is_active:
        raise Conflict(gettext_noop("This model is already being trained."))
    return _start_run(actor, track, method, "train")


@transaction.atomic
def request_first_model(track: Track, slow_for: User | None = None) -> None:
    """Train a first version by the quickest method, if there is none. It goes live, having nothing to replace.

    Where even that takes minutes, it runs on the training queue, as a job of the user `slow_for`.
    """
    lock(track)
    kind = "train" if slow_for else "first_model"
    job = latest_job(kind, track.pk)
    if not track.versions.exists() and not (job and job.is_active):
        method = default_method(track) if slow_for else next(iter(METHODS[track.capability]))
        _start_run(slow_for or system_user(), track, method, kind)


def default_method(track: Track) -> str:
    """The live version's, except that the quickest method gives way to a better one where there is a GPU."""
    live, quickest = track.live(), next(iter(METHODS[track.capability]))
    method = live.version.method if live else quickest
    if method == quickest and live_workers().filter(trains_on_gpu=True).exists():
        return GPU_METHODS.get(track.capability, method)
    return method


@transaction.atomic
def register_endpoint(*, actor: User, track: Track, url: str, model: str, key: str) -> TrainingRun:
    """The endpoint becomes a candidate like any other version, and is compared and promoted the same way."""
    authorise(actor, Permission.ADMINISTER)
    endpoint, _ = Endpoint.objects.update_or_create(track=track, defaults={"url": url, "model": model, "key": key})
    audit(actor, "register_endpoint", endpoint, url=url, model=model)
    return retrain(actor=actor, track=track, method="endpoint")


def method_options(track: Track, method: str) -> dict[str, str]:
    if method != "endpoint":
        return {}
    if not (options := Endpoint.objects.filter(track=track).values("url", "model", "key").first()):
        raise InputError(gettext_noop("Register the hospital's language model first."))
    return {name: str(value) for name, value in options.items()}


@transaction.atomic
def request_comparison(*, actor: User, candidate: ModelVersion) -> Job:
    authorise(actor, Permission.ADMINISTER)
    return enqueue("compare", candidate.pk, owner=actor, again=True, version=candidate.pk)


def current_comparison(candidate: ModelVersion, live: Release | None) -> Comparison | None:
    return candidate.comparisons.filter(live=live.version).last() if live else None


def is_worse(comparison: Comparison) -> bool:
    """By its held-out score, or in the eyes of experts."""
    return comparison.is_worse or lost_to(comparison.candidate, comparison.live)


@transaction.atomic
def promote(*, actor: User, version: ModelVersion, reason: str = "") -> Release:
    authorise(actor, Permission.ADMINISTER)
    track = version.track
    lock(track)
    if live := track.live():
        if live.version == version:
            raise Conflict(gettext_noop("This version is already live."))
        comparison = current_comparison(version, live)
        if not comparison:
            raise Conflict(gettext_noop("Compare this version with the live one before promoting it."))
        if is_worse(comparison) and not reason.strip():
            raise InputError(
                gettext_noop("This version scored worse than the live one, or lost a study to it. Give a reason.")
            )
    return _release(actor, "promote", Release(track=track, version=version, fallback=live, reason=reason))


@transaction.atomic
def roll_back(*, actor: User, release: Release) -> Release:
    """Undo `release`, which must still be the live one, so that a double click does not go back twice."""
    authorise(actor, Permission.ADMINISTER)
    _require_live(release)
    if not (earlier := release.fallback):
        raise InputError(gettext_noop("There is no earlier version to go back to."))
    restored = Release(
        track=release.track, version=earlier.version, threshold=earlier.threshold, fallback=earlier.fallback
    )
    return _release(actor, "roll_back", restored)


@transaction.atomic
def set_threshold(*, actor: User, release: Release, threshold: float | None) -> Release:
    """Choose a point on the live version's curve, or with None its own threshold."""
    authorise(actor, Permission.ADMINISTER)
    _require_live(release)
    if threshold not in [None, *(point["threshold"] for point in release.version.summary.get("curve", []))]:
        raise InputError(gettext_noop("Choose a point on the curve."))
    changed = Release(track=release.track, version=release.version, threshold=threshold, fallback=release.fallback)
    return _release(actor, "set_threshold", changed)


@transaction.atomic
def configure(
    *, actor: User, track: Track, double_review: bool, retrain_after: int | None, retrain_nightly: bool
) -> None:
    authorise(actor, Permission.ADMINISTER)
    choices = {"double_review": double_review, "retrain_after": retrain_after, "retrain_nightly": retrain_nightly}
    Track.objects.filter(pk=track.pk).update(**choices)
    audit(actor, "configure", track, **choices)


def pack_model(*, actor: User, version: ModelVersion, archive: IO[bytes]) -> None:
    authorise(actor, Permission.ADMINISTER)
    folders.pack(version.path, archive)
    audit(actor, "download_model", version)


def import_model(*, actor: User, track: Track, archive: File) -> Job:
    authorise(actor, Permission.ADMINISTER)
    stored = store(archive, ".zip")
    with transaction.atomic():
        audit(actor, "import_model", track)
        return enqueue("import_model", f"{track.pk}:{stored}", owner=actor, track=track.pk, file=stored)


def _start_run(actor: User, track: Track, method: str, kind: str) -> TrainingRun:
    decision_ids = list(datasets.learnable(track).order_by("pk").values_list("pk", flat=True))
    fingerprint = datasets.fingerprint(
        decision_ids, datasets.vocabulary_of(track), method_options(track, method).values()
    )
    if same := track.runs.filter(method=method, fingerprint=fingerprint).exclude(version=None).last():
        message = gettext_noop("There is nothing new to learn: %(version)s was trained on exactly these decisions.")
        raise InputError(message, version=str(same.version))
    job = enqueue(kind, track.pk, owner=actor, track=track.pk)
    run = TrainingRun.objects.create(track=track, method=method, fingerprint=fingerprint, job=job)
    insert_rows(TrainingRun.decisions.through, ["trainingrun_id", "decision_id"], ((run.pk, pk) for pk in decision_ids))
    audit(actor, "retrain", run, method=method, decisions=len(decision_ids))
    return run


def _require_live(release: Release) -> None:
    lock(release.track)
    if release.track.live() != release:
        raise Conflict(LIVE_CHANGED)


def _release(actor: User, action: str, release: Release) -> Release:
    release.created_by = actor
    release.save()
    audit(actor, action, release, version=release.version_id, threshold=release.threshold)
    outdate_suggestions(release.track, actor)
    return release
