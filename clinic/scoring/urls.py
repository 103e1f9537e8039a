from django.urls import path

from clinic.scoring.views import rating, studies

app_name = "scoring"
urlpatterns = [
    path("", studies.studies, name="studies"),
    path("new/", studies.new, name="new"),
    path("new/sheet/", studies.new_from_sheet, name="new_from_sheet"),
    path("rubrics/new/", studies.rubric, name="new_rubric"),
    path("rubrics/<int:rubric_id>/", studies.rubric, name="rubric"),
    path("<int:study_id>/", studies.study, name="study"),
    path("<int:study_id>/edit/", studies.edit, name="edit"),
    path("<int:study_id>/open/", studies.open_study, name="open"),
    path("<int:study_id>/close/", studies.close, name="close"),
    path("<int:study_id>/delete/", studies.delete, name="delete"),
    path("<int:study_id>/export/", studies.export, name="export"),
    path("<int:study_id>/rate/", rating.resume, name="resume"),
    path("<int:study_id>/rate/<int:position>/", rating.rate, name="rate"),
    path("<int:study_id>/answers/", rating.answers, name="answers"),
]
