from django.urls import path

from clinic.cases import views

app_name = "cases"
urlpatterns = [
    path("", views.corpora, name="corpora"),
    path("sample/", views.sample, name="sample"),
    path("words/<int:track_id>/", views.words, name="words"),
    path("<int:corpus_id>/", views.corpus, name="corpus"),
    path("<int:corpus_id>/find-words/", views.find_words, name="find_words"),
    path("<int:corpus_id>/train/", views.train, name="train"),
    path("<int:corpus_id>/delete/", views.delete, name="delete"),
    path("<int:corpus_id>/texts/", views.texts, name="texts"),
    path("<int:corpus_id>/texts/new/", views.arrivals, name="arrivals"),
    path("<int:corpus_id>/texts/<int:item_id>/", views.text, name="text"),
    path("<int:corpus_id>/export/", views.export, name="export"),
    path("<int:corpus_id>/reports/<int:version_id>/", views.report, name="report"),
]
