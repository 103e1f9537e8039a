"""Taking erased items out of frozen training sets."""

import shutil
from functools import partial
from typing import Any

from django.db import transaction
from django.dispatch import receiver

from clinic.bulk import Among
from clinic.jobs.actions import stop
from clinic.jobs.models import ACTIVE, Job, Status
from clinic.review.actions.erasure import items_erasing
from clinic.review.models import Track
from clinic.training.models import TrainingRun, checkpoints_folder
from ml.messages import InputError, gettext_noop

INTERRUPTED = gettext_noop("Some examples were erased while it was training. Retry to train without them.")


@receiver(items_erasing)
def leave_runs(item_ids: list[int], **signal: Any) -> None:
    frozen = TrainingRun.decisions.through.objects.filter(Among("decision__item", item_ids))
    unfinished = TrainingRun.objects.filter(pk__in=frozen.values("trainingrun"), version=None)
    for track in Track.objects.filter(pk__in=unfinished.values("track")):
        active = Job.objects.filter(training_run__track=track, status__in=ACTIVE)
        for job in active:
            stop(job, active.filter(pk=job.pk), Status.FAILED, InputError(INTERRUPTED))
        transaction.on_commit(partial(shutil.rmtree, checkpoints_folder(track), ignore_errors=True))
    frozen.delete()
