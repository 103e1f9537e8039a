"""Bringing the data folder and the database up to date. Safe to repeat, and to interrupt."""

from django.conf import settings
from django.core.management import call_command
from django.core.management.utils import get_random_secret_key

from clinic.files import written_whole
from clinic.jobs.models import Job
from clinic.jobs.work import run_here
from clinic.review.capabilities import CAPABILITIES


def prepare_data_folder() -> None:
    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in ("messages", "control"):
        (settings.BROKER_DIR / name).mkdir(parents=True, exist_ok=True)
    if not settings.SECRET_KEY_FILE.exists():
        with written_whole(settings.SECRET_KEY_FILE) as file:
            file.touch(mode=0o600)
            file.write_text(get_random_secret_key())
    settings.SECRET_KEY = settings.SECRET_KEY_FILE.read_text()


def set_up() -> None:
    prepare_data_folder()
    call_command("migrate", verbosity=0, skip_checks=True)
    for capability in CAPABILITIES.values():
        capability.prepare()
    run_here(Job.objects.filter(kind="first_model"))
