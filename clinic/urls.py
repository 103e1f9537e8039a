from django.urls import include, path

urlpatterns = [
    path("", include("clinic.home.urls")),
    path("", include("clinic.accounts.urls")),
    path("", include("clinic.terms.urls")),
    path("api/", include("clinic.api.urls")),
    path("jobs/", include("clinic.jobs.urls")),
    path("uploads/", include("clinic.records.urls")),
    path("staging/", include("clinic.staging.urls")),
    path("cases/", include("clinic.cases.urls")),
    path("simplify/", include("clinic.simplify.urls")),
    path("replies/", include("clinic.replies.urls")),
    path("studies/", include("clinic.scoring.urls")),
    path("models/", include("clinic.training.urls")),
]

handler400 = "clinic.web.errors.bad_request"
handler403 = "clinic.web.errors.forbidden"
handler404 = "clinic.web.errors.not_found"
handler500 = "clinic.web.errors.server_error"
