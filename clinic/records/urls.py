from django.urls import path

from clinic.records import views
from clinic.records.erasure import views as erasure_views

app_name = "records"
urlpatterns = [
    path("", views.uploads, name="uploads"),
    path("sample.xlsx", views.sample, name="sample"),
    path("share/<slug:kind>/<int:holding_id>/", views.share, name="share"),
    path("erase/", erasure_views.erasures, name="erasures"),
    path("erase/<int:erasure_id>/", erasure_views.erasure, name="erasure"),
    path("erase/<slug:kind>/<int:holding_id>/", erasure_views.erasures, name="erase_within"),
    path("<int:upload_id>/", views.upload, name="upload"),
    path("<int:upload_id>/columns/", views.columns, name="columns"),
    path("<int:upload_id>/records/", views.records, name="records"),
    path("<int:upload_id>/export/<slug:table>/", views.export, name="export"),
    path("<int:upload_id>/cleared/", views.set_cleared, name="set_cleared"),
    path("<int:upload_id>/delete/", views.delete, name="delete"),
]
