from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from clinic.accounts.roles import Permission
from clinic.api.operations import Call, Waiting, operation
from clinic.api.paging import Paging, page_of, paged
from clinic.api.shapes import JobShape
from clinic.api.waiting import finished
from clinic.jobs import actions
from clinic.jobs.models import Job, Status

MAY_START_JOBS = (Permission.UPLOAD, Permission.VOCABULARIES, Permission.ADMINISTER)


class JobFilter(Paging):
    status = s.ChoiceField(Status.values, required=False)
    kind = s.CharField(max_length=40, required=False)


@operation(*MAY_START_JOBS, query=JobFilter, returns=page_of(JobShape))
def jobs(request: Call) -> dict[str, Any]:
    """List your jobs, newest first.

    An administrator sees everyone's.
    """
    return paged(request, actions.visible_jobs(request.user).filter(**request.given("status", "kind")), "-pk")


@operation(*MAY_START_JOBS, returns=JobShape)
def job(request: Call, job_id: int) -> Job:
    """Get a job."""
    return _watched(request, job_id)


@operation(*MAY_START_JOBS, query=Waiting, returns=JobShape)
def job_when_done(request: Call, job_id: int) -> Job:
    """Get a job once it is done."""
    return finished(request, _watched(request, job_id))


@operation(*MAY_START_JOBS, returns=JobShape)
def cancel_job(request: Call, job_id: int) -> Job:
    """Cancel a job."""
    actions.cancel(actor=request.user, job=get_object_or_404(actions.visible_jobs(request.user), pk=job_id))
    return Job.objects.get(pk=job_id)


@operation(*MAY_START_JOBS, returns=JobShape)
def retry_job(request: Call, job_id: int) -> Job:
    """Carry on with a failed or cancelled job."""
    actions.retry(actor=request.user, job=get_object_or_404(actions.visible_jobs(request.user), pk=job_id))
    return Job.objects.get(pk=job_id)


def _watched(request: Call, job_id: int) -> Job:
    # Everyone who waits for suggestions waits for the same job, whoever started it.
    return get_object_or_404(actions.visible_jobs(request.user) | Job.objects.filter(kind="suggest"), pk=job_id)
