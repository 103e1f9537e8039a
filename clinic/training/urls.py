from django.urls import path

from clinic.training.views import tracks, versions

app_name = "training"
urlpatterns = [
    path("", tracks.tracks, name="tracks"),
    path("<int:track_id>/", tracks.track, name="track"),
    path("<int:track_id>/retrain/", tracks.retrain, name="retrain"),
    path("<int:track_id>/settings/", tracks.configure, name="configure"),
    path("<int:track_id>/import/", tracks.import_model, name="import_model"),
    path("<int:track_id>/endpoint/", tracks.endpoint, name="endpoint"),
    path("runs/<int:run_id>/losses/", tracks.losses, name="losses"),
    path("releases/<int:release_id>/roll-back/", tracks.roll_back, name="roll_back"),
    path("releases/<int:release_id>/threshold/", tracks.set_threshold, name="set_threshold"),
    path("versions/<int:version_id>/", versions.version, name="version"),
    path("versions/<int:version_id>/compare/", versions.compare, name="compare"),
    path("versions/<int:version_id>/download/", versions.download, name="download"),
]
