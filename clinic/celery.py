import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "clinic.settings")
app = Celery("xinglin", include=["clinic.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
