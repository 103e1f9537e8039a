from django.urls import path

from clinic.staging.views import overview, queue, sources

app_name = "staging"
urlpatterns = [
    path("", sources.paste, name="paste"),
    path("sheets/", sources.sheets, name="sheets"),
    path("sample.csv", sources.sample, name="sample"),
    path("<int:source_id>/", sources.source, name="source"),
    path("<int:source_id>/columns/", sources.columns, name="columns"),
    path("<int:source_id>/rows/<int:row>/", sources.record, name="record"),
    path("<int:source_id>/export/", sources.export, name="export"),
    path("<int:source_id>/cleared/", sources.set_cleared, name="set_cleared"),
    path("<int:source_id>/delete/", sources.delete, name="delete"),
    path("review/<int:track_id>/", queue.queue, name="queue"),
    path("review/step/", queue.step, name="step"),
    path("review/undo/", queue.undo, name="undo"),
    path("review/coverage/", queue.coverage, name="coverage"),
    path("confirmed/", queue.confirmed, name="confirmed"),
    path("cohort/", overview.cohort, name="cohort"),
    path("settings/", overview.settings, name="settings"),
]
