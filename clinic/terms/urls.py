from django.urls import path

from clinic.terms.views import lists, queue, vocabularies

app_name = "terms"
urlpatterns = [
    path("vocabularies/", vocabularies.vocabularies, name="vocabularies"),
    path("vocabularies/new/", vocabularies.new_vocabulary, name="new_vocabulary"),
    path("vocabularies/<int:vocabulary_id>/", vocabularies.vocabulary, name="vocabulary"),
    path("vocabularies/<int:vocabulary_id>/terms/new/", vocabularies.label, name="new_label"),
    path("vocabularies/<int:vocabulary_id>/terms/<int:label_id>/", vocabularies.label, name="label"),
    path("vocabularies/<int:vocabulary_id>/import/", vocabularies.import_sheet, name="import_sheet"),
    path("vocabularies/<int:vocabulary_id>/export/", vocabularies.interchange, name="interchange"),
    path("vocabularies/imports/<int:sheet_id>/", vocabularies.sheet, name="sheet"),
    path("vocabularies/imports/<int:sheet_id>/undo/", vocabularies.withdraw_pairs, name="withdraw_pairs"),
    path("review/<int:track_id>/", queue.queue, name="queue"),
    path("review/<int:track_id>/step/", queue.step, name="step"),
    path("review/<int:track_id>/undo/", queue.undo, name="undo"),
    path("review/<int:track_id>/search/", queue.search, name="search"),
    path("review/<int:track_id>/coverage/", queue.coverage, name="coverage"),
    path("review/<int:track_id>/page/", lists.approve, name="approve"),
    path("review/<int:track_id>/mapping/", lists.mapping, name="mapping"),
]
