from django.urls import path

from clinic.api import pages

app_name = "api"
urlpatterns = [
    path("tokens/", pages.tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke/", pages.revoke, name="revoke_token"),
    path("docs/", pages.docs, name="docs"),
]
