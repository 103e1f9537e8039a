from django.urls import path

from clinic.home import probes, views

app_name = "home"
urlpatterns = [
    path("", views.home, name="home"),
    path("health/", views.health, name="health"),
    path("live/", probes.live, name="live"),
    path("ready/", probes.ready, name="ready"),
    path("metrics", probes.metrics, name="metrics"),
]
