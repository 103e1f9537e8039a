from django.urls import include, path

from clinic.api import pages
from clinic.api.operations import nothing_here

app_name = "api"
urlpatterns = [
    path("tokens/", pages.tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke/", pages.revoke, name="revoke_token"),
    path("docs/", pages.docs, name="docs"),
    path("v1/", include("clinic.api.v1.urls")),
    path("v1/<path:rest>", nothing_here, name="nothing_here"),
]
