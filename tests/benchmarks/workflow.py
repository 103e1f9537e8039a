"""Times the main job through the pages and the command line, on made-up records, with real workers.

python -m tests.benchmarks.workflow [--sizes 5000 100000]
python -m tests.services python -m tests.benchmarks.workflow      # on PostgreSQL and Redis
"""

import argparse
import re
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import xlsxwriter

from tests import made_up
from tests.installation import Installation
from tests.services import wait_for
from tests.web_user import WebUser

TERMS_EACH = 8
REVIEWERS = 10
SYMPTOMS_TRACK = 1


@contextmanager
def timed(what, count=0):
    started = time.perf_counter()
    yield
    seconds = time.perf_counter() - started
    print(f"  {what:34}{seconds:8.1f} s" + (f"{count / seconds:10,.0f} a second" if count else ""), flush=True)


def median_ms(what, call, repeats=20):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    print(f"  {what:34}{1000 * statistics.median(times):8.0f} ms", flush=True)


def write_workbook(path, size):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        rows = made_up.records(size, TERMS_EACH, unseen=min(size // 2, 30_000), seed=size)
        for number, row in enumerate([("病历号", "症状"), *rows]):
            sheet.write_row(number, 0, row)


def follow(user, path):
    """Wait as the page does: poll its job's progress, and load it again when the job ends."""
    while job := re.search(r'hx-get="(/jobs/\d+/)"', (page := user.get(path)).text):
        wait_for(lambda job=job: "hx-trigger" not in user.get(job[1]).text, 3600, "a job")
    assert "tag failed" not in page.text, "a job failed"
    return page


def through_pages(user, file, size):
    with timed("upload to download"):
        with timed("upload and preview"), file.open("rb") as content:
            upload = user.post("/uploads/", files={"file": content}, allow_redirects=False).headers["Location"]
            follow(user, upload)
        with timed("import", size):
            choice = {"holds_1": SYMPTOMS_TRACK, "id_column": 0, "start": ""}
            waiting = user.post(f"{upload}columns/", choice).text
            if job := re.search(r'hx-get="(/jobs/\d+/)"', waiting):
                wait_for(lambda: "hx-trigger" not in user.get(job[1]).text, 3600, "the import")
        with timed("conversion"):
            follow(user, upload)
        with timed("export of everything", size):
            follow(user, user.post(f"{upload}export/workbook/", allow_redirects=False).headers["Location"])
            assert user.get(f"{upload}export/workbook/").content.startswith(b"PK")
    queue = f"/review/{SYMPTOMS_TRACK}/"
    pages = {
        "home": "/",
        "results": upload,
        "records": f"{upload}records/",
        "record search": f"{upload}records/?q=盗汗",
        "queue": queue,
        "coverage bar": f"{queue}coverage/",
        "page to approve": f"{queue}page/",
        "mapping": f"{queue}mapping/",
        "term search": f"{queue}search/?q=xm",
        "model": f"/models/{SYMPTOMS_TRACK}/",
    }
    for name, path in pages.items():
        median_ms(f"page: {name}", lambda path=path: user.get(path).raise_for_status(), repeats=7)


def review(user, steps):
    page, items = user.get(f"/review/{SYMPTOMS_TRACK}/").text, []
    for _ in range(steps):
        started = time.perf_counter()
        item, reply = user.review(SYMPTOMS_TRACK, page)
        reply.raise_for_status()
        page = reply.text
        items.append((item, time.perf_counter() - started))
    return items


def through_review(doctors):
    alone = statistics.median(seconds for _, seconds in review(doctors[0], 100))
    print(f"  {'review step, median':34}{1000 * alone:8.0f} ms")
    with timed(f"{REVIEWERS} reviewers, 50 steps each", REVIEWERS * 50), ThreadPoolExecutor(REVIEWERS) as pool:
        items = Counter(item for done in pool.map(review, doctors, [50] * REVIEWERS) for item, _ in done)
    print(f"  {'items given to two people':34}{sum(count > 1 for count in items.values()):8}")


def print_memory(site):
    for child in psutil.Process(site.process.pid).children(recursive=True):
        peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{child.pid}/status").read_text())
        name = "web" if "gunicorn" in " ".join(child.cmdline()) else child.cmdline()[-1]
        print(f"  {f'peak memory, {name}':34}{int(peak[1]) / 1024:8.0f} MB")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--sizes", type=int, nargs="+", default=[5000, 100_000])
    with tempfile.TemporaryDirectory() as folder:
        sizes, site = parser.parse_args().sizes, Installation(folder)
        with timed("first setup"):
            site.manage("setup")
        site.add_users(owner=["admin", "doctor"], **{f"doctor{n}": ["doctor"] for n in range(REVIEWERS)})
        with timed("later start"):
            site.start()
            owner = WebUser(site.url, "owner")
        try:
            doctors = [WebUser(site.url, f"doctor{n}") for n in range(REVIEWERS)]
            for size in sizes:
                print(f"{size:,} records of {TERMS_EACH} terms")
                write_workbook(site.folder / f"{size}.xlsx", size)
                through_pages(owner, site.folder / f"{size}.xlsx", size)
                through_review(doctors)
                print_memory(site)
        finally:
            site.stop()
        with timed(f"convert command, {sizes[0]:,} records"):
            site.manage("convert", f"{sizes[0]}.xlsx", "out.xlsx")


if __name__ == "__main__":
    main()
