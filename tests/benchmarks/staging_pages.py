"""Times the staging pages and jobs on SQLite, at a usual size and at ten times that.

python -m tests.benchmarks.staging_pages
"""

import os
import tempfile

import django

from tests.benchmarks.studies import timed

RECORD = (
    "患者男，67岁，第{}次就诊。咳嗽、痰中带血两个月，无发热，食欲尚可，体重无明显下降。既往高血压十年，规律服药。"
    "胸部CT：左肺下叶肿块，大小约4.5×3.8cm，左肺门淋巴结肿大，考虑转移。支气管镜活检：鳞状细胞癌。骨扫描未见转移。"
)


def run_sheet(size):
    from django.test import Client

    from clinic.accounts.models import User
    from clinic.jobs.work import run
    from clinic.review.actions.decisions import Verdict, decide
    from clinic.staging.models import configuration
    from tests.clinic.staging_steps import start_sheet, step
    from tests.clinic.steps import run_jobs

    print(f"{size} records of {len(RECORD)} characters, with two markers")
    user, track = User.objects.create(username=str(size), roles=["doctor"]), configuration().track
    client = Client(SERVER_NAME="localhost")
    client.force_login(user)
    client.get(track.queue_url)
    rows = (f"{n},{RECORD.format(size + n)},{n % 90},{n % 7}" for n in range(size))
    source, job = start_sheet(user, "\n".join(["病历号,病历,CEA,SCC", *rows]))
    with timed("import"):
        run(job.pk)
    with timed("suggest"):
        run_jobs()
    item = track.items.filter(decision=None, occurrences__gt=0).first()
    step(client, item, action="skip")
    with timed("confirm, next"):
        assert step(client, item, "T2b N1 M0 IIB").status_code == 200
    answer = {"stage": "II", "substage": "IIB", "t": "T2b", "n": "N1", "m": "M0"}
    waiting = track.items.filter(decision=None, occurrences__gt=0).values_list("pk", "suggestion")
    decide(actor=user, track=track, verdicts=[Verdict(pk, None, shown, output=answer) for pk, shown in waiting])
    for name, page in {"results page": f"{source.pk}/", "cohort page": f"cohort/?source={source.pk}"}.items():
        with timed(name):
            assert client.get(f"/staging/{page}").status_code == 200
    with timed("export"):
        client.post(f"/staging/{source.pk}/export/")
        run_jobs()
    for text in (RECORD, RECORD * (50_000 // len(RECORD) + 1)):
        with timed(f"paste {len(text)}"):
            url = client.post("/staging/", {"text": text})["Location"]
            run_jobs()
            assert "IIB" in client.get(url).text
        client.post(f"{url}delete/")
    with timed("delete"):
        assert client.post(f"/staging/{source.pk}/delete/").status_code == 302


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XINGLIN_DATA=folder, DJANGO_SETTINGS_MODULE="clinic.settings", DATABASE_URL="")
        django.setup()
        from django.core.management import call_command

        from clinic.home.installation import prepare_data_folder
        from tests.clinic.staging_steps import staging_track

        prepare_data_folder()
        call_command("migrate", verbosity=0)
        staging_track()
        run_sheet(1000)
        run_sheet(10_000)


if __name__ == "__main__":
    main()
