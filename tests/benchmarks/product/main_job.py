"""Import, conversion, review and export of made-up records, through each interface."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import xlsxwriter

from tests import made_up
from tests.benchmarks.product import memory
from tests.benchmarks.product.clients import POLL_SECONDS
from tests.benchmarks.product.report import median_ms, seconds, stopwatch

# The starter symptoms are the first vocabulary and the first track.
SYMPTOMS = 1
TASKS = 100_000
TASKS_JOB = f"{TASKS:,} one-term records"
STEPS_ALONE, STEPS_EACH = 100, 50
TARGETS = {
    "Import": {"unit": "rows/s", "at_least": 8000},
    "Review step, median": {"unit": "ms", "at_most": 30},
    "First page of the queue": {"unit": "ms", "at_most": 40},
    "Ten reviewers at once": {"unit": "steps/s", "at_least": 50},
    "Items given to two people": {"unit": "", "at_most": 0},
    "Export of everything": {"unit": "s", "at_most": 17},
}


class ThroughPages:
    name = "page"

    def __init__(self, site):
        self.owner, *self.doctors = site.pages

    def convert(self, file, times):
        owner = self.owner
        with stopwatch(times, "import"), file.open("rb") as content:
            self.upload = owner.post("/uploads/", files={"file": content}, allow_redirects=False).headers["Location"]
            owner.follow(owner.get(self.upload))
            reply = owner.post(f"{self.upload}columns/", {"holds_1": SYMPTOMS, "id_column": 0, "start": ""})
            if "/records/" not in reply.text:
                owner.wait(reply)
        with stopwatch(times, "conversion"):
            owner.follow(owner.get(self.upload))

    def export(self):
        self.owner.wait(self.owner.post(f"{self.upload}export/workbook/"))
        assert self.owner.get(f"{self.upload}export/workbook/").content.startswith(b"PK")

    def first_page(self):
        self.owner.get(f"/review/{SYMPTOMS}/page/").raise_for_status()

    def steps(self, doctor):
        """Yields each item once it is saved and the next is here."""
        page = doctor.get(f"/review/{SYMPTOMS}/").text
        yield None
        while True:
            item, reply = doctor.review(SYMPTOMS, page)
            reply.raise_for_status()
            page = reply.text
            yield item

    def delete(self):
        self.owner.follow(self.owner.post(f"{self.upload}delete/"))


class ThroughApi:
    name = "API"

    def __init__(self, site):
        self.owner, *self.doctors = site.api
        self.queue = f"vocabularies/{SYMPTOMS}/queue/"

    def convert(self, file, times):
        with stopwatch(times, "import"), file.open("rb") as content:
            reply = self.owner.send("POST", "uploads/", files={"file": content}, params={"wait": 0})
            while reply.status_code == 202 and reply.json()["job"]["kind"] != "suggest":
                time.sleep(POLL_SECONDS)
                reply = self.owner.again(reply, wait=0)
        with stopwatch(times, "conversion"):
            self.upload = f"uploads/{self.owner.follow(reply).json()['id']}/"

    def export(self):
        reply = self.owner.send("POST", f"{self.upload}exports/workbook/")
        assert self.owner.follow(reply).content.startswith(b"PK")

    def first_page(self):
        assert self.owner.get(self.queue)["results"]

    def steps(self, doctor):
        card = doctor.post(f"{self.queue}next/")["card"]
        yield None
        while True:
            labels = [option["id"] for option in card["options"][:1]]
            answer = {key: card[key] for key in ("item", "seen", "shown")}
            card = doctor.post(f"{self.queue}step/", **answer, labels=labels, action="save" if labels else "none")[
                "card"
            ]
            yield answer["item"]

    def delete(self):
        self.owner.follow(self.owner.send("DELETE", self.upload))


def workbook(folder, records, terms_each, unseen):
    path = folder / f"{records}x{terms_each}.xlsx"
    if not path.exists():
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(
                [("病历号", "症状"), *made_up.records(records, terms_each, unseen, seed=records)]
            ):
                sheet.write_row(number, 0, row)
    return path


def review(way, doctor, count):
    """Pairs of item and seconds."""
    steps, done = way.steps(doctor), []
    next(steps)
    for _ in range(count):
        started = time.perf_counter()
        done.append((next(steps), time.perf_counter() - started))
    return done


def report_memory(site, report, job, interface):
    peaks = memory.peaks(site)
    report.add(job, "Web process", interface, peaks["web"], "MB", at_most=200)
    report.add(job, "Import and export worker", interface, peaks["cpu"], "MB", at_most=1000)
    report.add(job, "Prediction worker", interface, peaks["predict"], "MB", at_most=2000)


def by_command(site, report, job, file, what, at_most=None):
    """With the server stopped, since its workers would take over the jobs."""
    site.stop()
    took, peak = memory.run([*site.command, "convert", file, "out.xlsx"], env=site.environment, cwd=site.folder)
    site.start_and_warm_up()
    report.add(job, what, "command", took, "s", at_most=at_most)
    report.add(job, "The command", "command", peak, "MB", at_most=1000)


def small(site, report, files):
    job, what, file = "5,000 records of 8 terms", "Upload to download", workbook(files, 5000, 8, unseen=2500)
    for way in ThroughPages(site), ThroughApi(site):
        took = seconds(way.convert, file, {}) + seconds(way.export)
        report.add(job, what, way.name, took, "s", at_most=15)
        way.delete()
    by_command(site, report, job, file, what, at_most=15)


def large(site, report, files):
    """Label Studio's job. No two records have the same wording, so each is a task of its own here too."""
    job, file = TASKS_JOB, workbook(files, TASKS, 1, unseen=TASKS)
    for way in ThroughPages(site), ThroughApi(site):
        times = {}
        way.convert(file, times)
        figures = {"Import": TASKS / times["import"]}
        figures["Review step, median"] = median_ms([took for _, took in review(way, way.doctors[0], STEPS_ALONE)])
        figures["First page of the queue"] = median_ms([seconds(way.first_page) for _ in range(21)])
        with stopwatch(times, "together"), ThreadPoolExecutor(len(way.doctors)) as pool:
            everyone = pool.map(lambda doctor, way=way: review(way, doctor, STEPS_EACH), way.doctors)
            given = Counter(item for done in everyone for item, _ in done)
        figures["Ten reviewers at once"] = given.total() / times["together"]
        figures["Items given to two people"] = sum(count > 1 for count in given.values())
        figures["Export of everything"] = seconds(way.export)
        for what, value in figures.items():
            report.add(job, what, way.name, value, **TARGETS[what])
        report.add(job, "Conversion, stored", way.name, TASKS / times["conversion"], "terms/s")
        report.add(job, "Erasure", way.name, seconds(way.delete), "s")
        report_memory(site, report, job, way.name)
    by_command(site, report, job, file, "Upload to download")
