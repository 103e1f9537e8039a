from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from clinic.accounts.access import Request, requires
from clinic.accounts.audit_log import export, search
from clinic.accounts.audit_log.forms import SearchForm
from clinic.accounts.audit_log.wording import Wording
from clinic.accounts.roles import Permission
from clinic.web.forms import cleaned
from clinic.web.pages import paginate


@requires(Permission.ADMINISTER)
def entries(request: Request) -> HttpResponse:
    form = SearchForm(request.GET)
    if not form.is_valid():
        return render(request, "accounts/audit.html", {"form": form}, status=422)
    page = paginate(request, search.entries(actor=request.user, **form.cleaned_data))
    wording = Wording()
    rows = [(entry, wording.of(entry.actor_id, entry.action, entry.subject, entry.detail)) for entry in page.rows]
    return render(request, "accounts/audit.html", {"form": form, "page": page, "rows": rows})


@requires(Permission.ADMINISTER)
@require_POST
def download(request: Request) -> StreamingHttpResponse:
    lines = export.as_csv(actor=request.user, **cleaned(SearchForm(request.GET)))
    headers = {"Content-Disposition": 'attachment; filename="audit.csv"'}
    return StreamingHttpResponse(lines, content_type="text/csv; charset=utf-8", headers=headers)
