from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from clinic.accounts.access import Request, requires
from clinic.accounts.roles import Permission
from clinic.jobs import actions
from clinic.jobs.models import Job, Status
from clinic.jobs.templatetags.jobs import watching_key
from clinic.web.pages import paginate

may_start_jobs = requires(Permission.UPLOAD, Permission.VOCABULARIES, Permission.ADMINISTER)


@may_start_jobs
def jobs(request: Request) -> HttpResponse:
    listed, only_failed = actions.visible_jobs(request.user).select_related("owner"), "failed" in request.GET
    page = paginate(request, (listed.filter(status=Status.FAILED) if only_failed else listed).order_by("-pk"))
    context = {"page": page, "only_failed": only_failed, "busy": any(job.is_active for job in page.rows)}
    return render(request, "jobs/list.html", context)


@may_start_jobs
def progress(request: Request, job_id: int) -> HttpResponse:
    """What `jobs/progress.html` polls. When the job ends, the page that shows it is drawn again."""
    job = get_object_or_404(Job, pk=job_id)
    was_shown = constant_time_compare(request.GET.get("key", ""), watching_key(job, request.user))
    if not (was_shown or actions.visible_jobs(request.user).contains(job)):
        raise Http404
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
