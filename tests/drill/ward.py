"""The people who keep working during a fault, and what must be true afterwards."""

import itertools
import os
import re
import signal
import threading
from collections import Counter
from contextlib import contextmanager, suppress

import requests
from django.core.files.base import ContentFile
from django.db import connection
from django.db.models import Count, Sum

from clinic.accounts.actions import create_user, system_user
from clinic.jobs.models import Job, Worker, latest_job
from clinic.records import actions
from clinic.records.layouts import guess_layout
from clinic.records.models import Mention
from clinic.review.models import Decision, ModelVersion, State, Track
from ml import folders
from tests import made_up
from tests.installation import PASSWORD
from tests.services import wait_for
from tests.web_user import WebUser

DOCTORS = 11
TERMS_EACH = 3


class Ward:
    def __init__(self, site, postgres, broker):
        self.site, self.postgres, self.broker = site, postgres, broker
        self.admin = create_user(actor=system_user(), username="admin", password=PASSWORD, roles=["admin"])
        self.idle_doctors = []
        for number in range(DOCTORS):
            user = create_user(actor=self.admin, username=f"doctor{number}", password=PASSWORD, roles=["doctor"])
            self.idle_doctors.append((user.pk, WebUser(site.url, user.username)))
        self.track = Track.objects.get(capability="terms", vocabulary__kind="symptoms")
        self.seeds = itertools.count()
        self.uploads, self.confirmed, self.shown = {}, set(), set()
        self.start_import(3000, unseen=3000)
        self.wait_for_jobs()

    def start_import(self, count, unseen=0):
        rows = made_up.records(count, TERMS_EACH, unseen, next(self.seeds))
        file = ContentFile(made_up.as_csv(rows).encode(), name="records.csv")
        upload = actions.upload_file(actor=self.admin, file=file, cleared=True)
        self.wait_until(latest_job("inspect", upload.pk), status="done")
        upload.refresh_from_db()
        self.uploads[upload] = rows
        return actions.start_import(actor=self.admin, upload=upload, layout=guess_layout(dict(upload.preview)))

    def wait_until(self, job, **condition):
        wait_for(Job.objects.filter(pk=job.pk, **condition).exists, 300, f"job {job.kind} to reach {condition}")

    def wait_for_jobs(self):
        wait_for(lambda: not Job.objects.filter(finished=None).exists(), 600, "all jobs to end")

    def kill_worker(self, queue):
        name = Worker.objects.filter(name__startswith=f"{queue}.").latest("seen").name
        os.kill(int(re.search(r"\.(\d+)@", name)[1]), signal.SIGKILL)

    @contextmanager
    def reviewing(self, doctors, pause=0.2):
        stop, busy = threading.Event(), [self.idle_doctors.pop() for _ in range(doctors)]
        threads = [threading.Thread(target=self._review, args=[*doctor, stop, pause]) for doctor in busy]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
            for thread in threads:
                thread.join()
            self.idle_doctors += busy

    def _review(self, user_id, browser, stop, pause):
        """A decision counts as confirmed once the server has said so."""
        page = ""
        while not stop.wait(pause):
            with suppress(requests.RequestException):
                shown, page = page or browser.get(self.track.queue_url).text, ""
                if step := browser.review(self.track.pk, shown):
                    item_id, reply = step
                    self.shown.add((item_id, user_id))
                    if reply.status_code == 200:
                        self.confirmed.add((item_id, user_id))
                        page = reply.text

    def check(self):
        connection.close()
        standing = set(self.track.items.filter(state=State.CONFIRMED).values_list("pk", "decision__user"))
        assert self.confirmed, "nobody reviewed anything"
        assert self.confirmed <= standing, "a confirmed decision is missing"
        assert max(Counter(item for item, _ in self.shown).values()) == 1, "an item went to two people"
        assert not Decision.objects.values("item").annotate(n=Count("pk")).filter(n__gt=1), "a decision is doubled"

        for upload, rows in self.uploads.items():
            assert list(upload.records.order_by("row").values_list("identifier", "text")) == rows, "records differ"
        mentions = Mention.objects.values("record", "start").distinct().count()
        assert mentions == Mention.objects.count(), "a mention is doubled"
        assert mentions == self.track.items.aggregate(n=Sum("occurrences"))["n"], "occurrences are miscounted"
        assert not self.track.items.filter(state=State.WAITING).exists(), "an item has no answer"

        unfinished = [(job.kind, job.status, job.message) for job in Job.objects.exclude(status="done")]
        assert not unfinished, unfinished
        for version in ModelVersion.objects.all():
            folders.verify(version.path)
