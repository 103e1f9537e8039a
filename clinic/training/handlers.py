import math
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from clinic.accounts.actions import system_user
from clinic.bulk import insert_rows
from clinic.files import data_path
from clinic.jobs.kinds import job_kind, periodic
from clinic.jobs.work import Released, Work
from clinic.review import datasets
from clinic.review.actions.items import lock
from clinic.review.models import ModelVersion, Track
from clinic.training import actions
from clinic.training.comparing import compare
from clinic.training.models import TrainingRun, checkpoints_folder
from ml import folders
from ml.contract import Dataset, Progress, Run
from ml.messages import InputError, gettext_noop

REPORT_SECONDS = 1
MAX_LOSS_POINTS = 400
NIGHT_HOURS = range(2, 5)


# A first model takes seconds and conversions wait for it, so it does not queue behind long training.
@job_kind("first_model", title=_("Train the first model"), queue="predict")
@job_kind("train", title=_("Train a model"), queue="train")
def train(work: Work) -> None:
    run = work.job.training_run
    if run.version:
        return
    track = run.track
    data = Dataset(list(datasets.examples(run.decisions.all()).values()), vocabulary=datasets.vocabulary_of(track))
    # Named after the data, so that a run resumes only from checkpoints of the very same examples.
    checkpoints = checkpoints_folder(track) / datasets.fingerprint([run.method], data.train, data.vocabulary)[:16]
    checkpoints.mkdir(parents=True, exist_ok=True)
    options = actions.method_options(track, run.method)
    if live := track.live():
        options["previous"] = str(live.version.path)
    with _new_folder() as folder:
        settings = Run(run.method, checkpoints, report=_reporter(work, run), options=options)
        manifest = folders.train(track.capability, data, data_path(folder), settings)
        with work.commit():
            run.version = version = _add_version(work, track, folder, manifest)
            run.save(update_fields=["version", "losses"])
            learnt = ((version.pk, pk) for pk in run.decisions.values_list("pk", flat=True))
            insert_rows(ModelVersion.decisions.through, ["modelversion_id", "decision_id"], learnt)
            if track.live():
                actions.request_comparison(actor=system_user(), candidate=version)
            else:
                actions.promote(actor=system_user(), version=version)
    shutil.rmtree(checkpoints_folder(track) if work.job.kind == "train" else checkpoints, ignore_errors=True)


@job_kind("compare", title=_("Compare with the live version"), queue="train")
def compare_with_live(work: Work) -> None:
    candidate = ModelVersion.objects.get(pk=work.arguments["version"])
    if live := candidate.track.live():
        comparison = compare(candidate, live)
        with work.commit():
            comparison.save()


@job_kind("import_model", title=_("Import a model"), queue="train")
def import_model(work: Work) -> None:
    track, archive = Track.objects.get(pk=work.arguments["track"]), data_path(work.arguments["file"])
    if not work.job.cursor:
        with _new_folder() as folder:
            manifest = folders.unpack(archive, data_path(folder))
            if manifest.capability != track.capability:
                raise InputError(gettext_noop("This model is for another capability."))
            try:
                folders.load(data_path(folder))
            except Exception as error:
                raise InputError(gettext_noop("The file is not a model archive, or it is damaged.")) from error
            with work.commit(cursor=1):
                version = _add_version(work, track, folder, manifest)
                actions.request_comparison(actor=system_user(), candidate=version)
    archive.unlink(missing_ok=True)


@periodic
def start_triggered_runs() -> None:
    now = timezone.localtime()
    for track in Track.objects.exclude(retrain_after=None, retrain_nightly=False):
        live, last_run = track.live(), track.runs.last()
        if not live:
            continue
        # Counted from the last run, whatever became of it, so that one that fails is not started over and over.
        learnable = datasets.learnable(track)
        new = (learnable.exclude(pk__in=last_run.decisions.all()) if last_run else learnable).count()
        ran_today = last_run and timezone.localdate(last_run.created) == now.date()
        tonight = track.retrain_nightly and now.hour in NIGHT_HOURS and not ran_today
        if new and (tonight or new >= (track.retrain_after or math.inf)):
            with suppress(InputError):  # Another worker got there first.
                actions.retrain(actor=system_user(), track=track, method=live.version.method)


@contextmanager
def _new_folder() -> Iterator[str]:
    folder = f"models/{uuid.uuid4().hex}"
    try:
        yield folder
    except InputError, Released:
        # After any other failure the commit may have gone through, and then the folder is in use.
        shutil.rmtree(data_path(folder), ignore_errors=True)
        raise


def _add_version(work: Work, track: Track, folder: str, manifest: folders.Manifest) -> ModelVersion:
    lock(track)
    return track.versions.create(
        number=(track.versions.aggregate(last=Max("number"))["last"] or 0) + 1,
        method=manifest.method,
        folder=folder,
        checksum=manifest.checksum,
        summary=manifest.summary,
        examples=manifest.examples,
        created_by=work.job.owner,
    )


def _reporter(work: Work, run: TrainingRun) -> Callable[[Progress], None]:
    reported = -math.inf

    def report(progress: Progress) -> None:
        nonlocal reported
        if progress.loss is not None and math.isfinite(progress.loss):
            # After a resume, the curve goes on from the checkpoint.
            run.losses = [point for point in run.losses if point[0] < progress.done]
            if not run.losses or progress.done - run.losses[-1][0] >= 1 / MAX_LOSS_POINTS:
                run.losses.append((progress.done, float(progress.loss), progress.stage))
        if time.monotonic() - reported >= REPORT_SECONDS:
            reported = time.monotonic()
            work.report(progress.done, progress.stage)
            run.save(update_fields=["losses"])

    return report
