import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "clinic.settings")
application = get_wsgi_application()
# Before the server forks, so that its processes share the views and the first request does not wait for them.
import_module(settings.ROOT_URLCONF)
