"""Times the product through its pages, API and commands, with real workers. Exits non-zero if a target is missed."""

import argparse
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests import made_up
from tests.benchmarks.product import capabilities, label_studio, main_job, million
from tests.benchmarks.product.clients import REVIEWERS, running
from tests.benchmarks.product.report import Report
from tests.services import services

PARTS = ("small", "large", "capabilities", "million")
DATABASES = ("SQLite", "PostgreSQL")


def parse_arguments():
    parser = argparse.ArgumentParser(prog="make bench ARGS=...", description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS, help="million runs only on PostgreSQL")
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--label-studio", type=Path, metavar="VENV", help="run it too; it is installed here if absent")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep workbooks and models here for the next run")
    arguments = parser.parse_args()
    if {"capabilities", "million"} & set(arguments.parts) and not (arguments.data / "terms").is_dir():
        parser.error(f"{arguments.data} holds no benchmark data. The parts small and large need none.")
    return arguments


def on_database(name, report, arguments, scratch, files):
    report.column, data = name, arguments.data.resolve()
    with ExitStack() as stack:
        environment = {"DATABASE_URL": "", "CELERY_BROKER_URL": ""}
        if name == "PostgreSQL":
            postgres, broker = stack.enter_context(services())
            environment = {"DATABASE_URL": postgres.url, "CELERY_BROKER_URL": broker.url}
        site = stack.enter_context(running(scratch / name, report, **environment))
        if "small" in arguments.parts:
            main_job.small(site, report, files)
        if "large" in arguments.parts:
            main_job.large(site, report, files)
        if "million" in arguments.parts and name == "PostgreSQL":
            million.measure(site, report, files, data)
        if "capabilities" in arguments.parts:
            capabilities.measure(site, report, files, data)


def beside_label_studio(report, environment, folder):
    folder.mkdir()
    wordings = made_up.unseen_wordings(main_job.TASKS, seed=main_job.TASKS)
    job = f"Label Studio {label_studio.VERSION}, the same job"
    report.column = "SQLite"
    for what, theirs in label_studio.measure(environment.resolve(), folder, wordings, REVIEWERS).items():
        target = main_job.TARGETS[what]
        report.add(job, what, "its API", theirs, target["unit"])
        for interface in "page", "API":
            if (ours := report.value(main_job.TASKS_JOB, what, interface)) and target["unit"]:
                ratio = ours / theirs if "at_least" in target else theirs / ours
                report.add(job, f"{what}: Xinglin is faster by", interface, ratio, "×")


def main():
    arguments, report = parse_arguments(), Report()
    with tempfile.TemporaryDirectory() as scratch:
        files = (arguments.keep or Path(scratch, "files")).resolve()
        files.mkdir(exist_ok=True, parents=True)
        for name in arguments.databases:
            on_database(name, report, arguments, Path(scratch), files)
        if arguments.label_studio:
            beside_label_studio(report, arguments.label_studio, Path(scratch, "label-studio"))
    print(f"\n{report.table()}\n\nTargets missed: {report.missed}")
    return bool(report.missed)


if __name__ == "__main__":
    sys.exit(main())
