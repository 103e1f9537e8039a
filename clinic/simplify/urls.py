from django.urls import path

from clinic.simplify.views import glossary, passages, sources

app_name = "simplify"
urlpatterns = [
    path("", sources.sources, name="sources"),
    path("sources/<int:source_id>/", sources.source, name="source"),
    path("sources/<int:source_id>/export/", sources.export, name="export"),
    path("sources/<int:source_id>/delete/", sources.delete, name="delete"),
    path("review/<int:track_id>/", passages.queue, name="queue"),
    path("passages/<int:passage_id>/", passages.passage, name="passage"),
    path("passages/<int:passage_id>/check/", passages.check, name="check"),
    path("passages/<int:passage_id>/approve/", passages.approve, name="approve"),
    path("passages/<int:passage_id>/undo/", passages.undo, name="undo"),
    path("passages/<int:passage_id>/again/", passages.write_again, name="write_again"),
    path("passages/<int:passage_id>/handout/", passages.handout, name="handout"),
    path("glossary/", glossary.entries, name="glossary"),
    path("glossary/new/", glossary.entry, name="new_entry"),
    path("glossary/import/", glossary.import_sheet, name="import_glossary"),
    path("glossary/<int:entry_id>/", glossary.entry, name="entry"),
    path("glossary/<int:entry_id>/delete/", glossary.delete, name="delete_entry"),
]
