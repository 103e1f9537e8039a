from django.urls import path

from clinic.replies.views import consultations, knowledge

app_name = "replies"
urlpatterns = [
    path("", consultations.consultations, name="consultations"),
    path("import/", consultations.import_file, name="import"),
    path("export/", consultations.export, name="export"),
    path("queue/<int:track_id>/", consultations.queue, name="queue"),
    path("<int:consultation_id>/", consultations.consultation, name="consultation"),
    path("<int:consultation_id>/drafts/", consultations.drafts, name="drafts"),
    path("<int:consultation_id>/approve/", consultations.approve, name="approve"),
    path("<int:consultation_id>/undo/", consultations.take_back, name="take_back"),
    path("<int:consultation_id>/message/", consultations.message, name="message"),
    path("<int:consultation_id>/close/", consultations.close, name="close"),
    path("<int:consultation_id>/erase/", consultations.erase, name="erase"),
    path("graph/", knowledge.triples, name="triples"),
    path("graph/new/", knowledge.triple, name="new_triple"),
    path("graph/import/", knowledge.import_file, name="import_triples"),
    path("graph/<int:triple_id>/", knowledge.triple, name="triple"),
    path("graph/<int:triple_id>/switch/", knowledge.switch, name="switch"),
    path("graph/sources/<int:source_id>/remove/", knowledge.remove_source, name="remove_source"),
]
