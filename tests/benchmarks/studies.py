"""Times each step of a study, at a usual size and at the limit, on SQLite.

python -m tests.benchmarks.studies
"""

import os
import random
import tempfile
import time
from contextlib import contextmanager

import django

SENTENCE = "患者咳嗽2月, 胸部CT示右肺上叶占位, 约3*2cm, 穿刺病理为腺癌, 予化疗4周期。"


@contextmanager
def timed(step):
    started = time.process_time()
    yield
    print(f"  {step:16} {time.process_time() - started:7.3f} CPU s")


def run_study(pairs, raters):
    from django.test import Client

    from clinic.accounts.models import User
    from clinic.scoring.models import Choice
    from tests.clinic.study_steps import closed, draft_study, opened

    print(f"{pairs} pairs of {10 * len(SENTENCE)} characters, {raters} raters")
    users = [User.objects.create(username=f"{pairs}-{n}", roles=["researcher", "expert"]) for n in range(raters)]
    client = Client(SERVER_NAME="localhost")
    client.force_login(users[0])
    client.get("/studies/")
    with timed("make pairs"):
        study = draft_study(users[0], users, "a\tb\n" + f"{SENTENCE * 10}\t{SENTENCE * 10}\n" * pairs, size=pairs)
    with timed("open"):
        opened(study)
    with timed("rate, show next"):
        assert client.post(f"/studies/{study.pk}/rate/1/", {"choice": "tie"}, follow=True).status_code == 200
    ratings, choose = list(study.ratings.values_list("pk", flat=True)), random.Random(0).choice
    for pk in ratings:
        study.ratings.model.objects.filter(pk=pk).update(choice=choose(Choice.values))
    with timed("statistics"):
        closed(study)
    for step, page in ("results page", ""), ("export", "export/"):
        with timed(step):
            assert client.get(f"/studies/{study.pk}/{page}").status_code == 200


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XINGLIN_DATA=folder, DJANGO_SETTINGS_MODULE="clinic.settings", DATABASE_URL="")
        django.setup()
        from django.core.management import call_command

        from clinic.home.installation import prepare_data_folder

        prepare_data_folder()
        call_command("migrate", verbosity=0)
        run_study(100, 3)
        run_study(1000, 30)


if __name__ == "__main__":
    main()
