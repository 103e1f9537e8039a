"""A million records: growth of import and export, every page that reads them, and review during training."""

from tests.benchmarks.product.main_job import SYMPTOMS, ThroughApi, ThroughPages, report_memory, review, workbook
from tests.benchmarks.product.report import seconds, slowest_ms
from tests.services import wait_for

RECORDS, TERMS_EACH = 1_000_000, 3
JOB = f"{RECORDS:,} records of {TERMS_EACH} terms"
# Indexes deepen and caches fill, so a record may cost a little more among ten times as many.
LINEAR = 1.5
SEARCHES = ["盗汗", "0999999", "没有这个词"]


def measure(site, report, files, data):
    way, costs = ThroughPages(site), {}
    for records in RECORDS // 10, RECORDS:
        times = {}
        way.convert(workbook(files, records, TERMS_EACH, unseen=records // 10), times)
        costs[records] = {"Import": times["import"], "Export of everything": seconds(way.export)}
        if records < RECORDS:
            way.delete()
    for what, took in costs[RECORDS].items():
        report.add(JOB, what, "page", took, "s")
        growth = took / 10 / costs[RECORDS // 10][what]
        report.add(JOB, f"{what}: a record's cost against a tenth of the size", "page", growth, "×", at_most=LINEAR)
    every_page(site, report, way.upload)
    report_memory(site, report, JOB, "page")
    while_training(site, report, data)


def every_page(site, report, upload):
    queue = f"/review/{SYMPTOMS}/"
    pages = ["/", "/uploads/", upload, f"{upload}records/", f"{upload}records/?after={RECORDS - 100}"]
    pages += [f"{upload}records/?q={query}" for query in SEARCHES]
    pages += [queue + rest for rest in ("", "coverage/", "page/", "mapping/", "mapping/?q=盗汗", "search/?q=dh")]
    pages += ["/vocabularies/", f"/vocabularies/{SYMPTOMS}/", "/models/", f"/models/{SYMPTOMS}/"]
    pages += [
        "/jobs/",
        "/health/",
        "/users/",
        "/audit/",
        "/staging/",
        "/cases/",
        "/simplify/",
        "/replies/",
        "/studies/",
    ]
    times = {
        page: slowest_ms([seconds(lambda page=page: site.pages[0].get(page).raise_for_status()) for _ in range(21)])
        for page in pages
    }
    print(*(f"  {took:5.0f} ms  {page}" for page, took in times.items()), sep="\n")
    report.add(JOB, f"Slowest of {len(pages)} pages, 95th percentile", "page", max(times.values()), "ms", at_most=200)


def while_training(site, report, data):
    diagnoses, owner = data / "terms/diagnoses", site.api[0]
    site.manage("vocabulary", "training", diagnoses / "vocabulary.tsv", "--pairs", diagnoses / "train.tsv")
    track = max(model["id"] for model in owner.get("tracks/")["results"])
    owner.send("POST", f"tracks/{track}/retrain/", json={"method": "fast"}, params={"wait": 0})

    def is_training():
        return owner.get("jobs/", kind="train", status="running")["results"]

    wait_for(is_training, what="training")
    for way in ThroughPages(site), ThroughApi(site):
        took = slowest_ms([took for _, took in review(way, way.doctors[0], 100)])
        report.add(JOB, "Review step while a model trains, 95th percentile", way.name, took, "ms", at_most=100)
    assert is_training(), "training ended too soon"
