"""What the management commands share."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils import translation

from clinic.errors import translate
from clinic.home.installation import set_up
from clinic.jobs.models import Job, Status
from clinic.jobs.work import run_here
from clinic.review.models import Track
from ml.messages import InputError


class InstalledCommand(BaseCommand):
    """Sets the installation up first, so that any command can be the first one run. Commands speak English."""

    requires_system_checks = ()

    def prepare(self) -> None:
        set_up()

    def execute(self, *args: Any, **options: Any) -> Any:
        with translation.override("en"):
            try:
                self.prepare()
                return super().execute(*args, **options)
            except InputError as error:
                raise CommandError(translate(error)) from error
            except OSError as error:
                raise CommandError(error) from error


def finish(job: Job | None) -> None:
    """Run the job here unless a worker takes it, and stop the command if it does not succeed."""
    if job:
        run_here(Job.objects.filter(pk=job.pk))
        job.refresh_from_db()
        if job.status != Status.DONE:
            raise CommandError(job.message or job.get_status_display())


def track_named(name: str) -> Track:
    """A vocabulary's name, or a capability that has a single track."""
    tracks = {
        track.vocabulary.name if track.vocabulary else track.capability: track
        for track in Track.objects.select_related("vocabulary")
    }
    if name not in tracks:
        raise CommandError(f"There is no {name!r}. Choose one of: {', '.join(tracks)}.")
    return tracks[name]
