from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.jobs import actions
from clinic.jobs.models import Job
from clinic.web.pages import paginate

may_start_jobs = requires(Permission.UPLOAD, Permission.VOCABULARIES, Permission.ADMINISTER)


@may_start_jobs
def jobs(request: Request) -> HttpResponse:
    page = paginate(request, actions.visible_jobs(request.user).select_related("owner").order_by("-pk"))
    return render(request, "jobs/list.html", {"page": page, "busy": any(job.is_active for job in page.rows)})


@may_start_jobs
def progress(request: Request, job_id: int) -> HttpResponse:
    """What `jobs/progress.html` polls. When the job ends, the page that shows it is drawn again."""
    # Everyone who waits for suggestions waits for the same job, whoever started it.
    job = get_object_or_404(actions.visible_jobs(request.user) | Job.objects.filter(kind="suggest"), pk=job_id)
    if request.htmx and not job.is_active:
        return HttpResponseClientRefresh()
    return render(request, "jobs/progress.html", {"job": job})


@may_start_jobs
@require_POST
def cancel(request: Request, job_id: int) -> HttpResponse:
    actions.cancel(actor=request.user, job=get_object_or_404(actions.visible_jobs(request.user), pk=job_id))
    return HttpResponseClientRefresh() if request.htmx else redirect("jobs:list")


@may_start_jobs
@require_POST
def retry(request: Request, job_id: int) -> HttpResponse:
    actions.retry(actor=request.user, job=get_object_or_404(actions.visible_jobs(request.user), pk=job_id))
    return HttpResponseClientRefresh() if request.htmx else redirect("jobs:list")
