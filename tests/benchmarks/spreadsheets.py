"""Times reading and exporting made-up tables. Each step runs in a fresh process, so that its peak memory is its own.

python -m tests.benchmarks.spreadsheets [ROWS]
"""

import csv
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

import xlsxwriter

from clinic.spreadsheets.writer import NewColumns, Table, extend_workbook, write_tables
from ml.tables import read_sheets

TERMS = ["头痛", "发热", "小溲黄", "纳差", "无汗", "舌红苔黄", "脉弦细", "胸闷气短", "口不渴", "腰膝酸软"]


def records(count):
    choose = random.Random(0).sample
    yield ["编号", "年龄", "症状", "证型", "治法"]
    for number in range(count):
        yield [f"{number:07}", number % 90, "，".join(choose(TERMS, 6)), "肝郁脾虚证", "疏肝健脾"]


def make_files(folder, count):
    with (folder / "in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(records(count))
    with xlsxwriter.Workbook(folder / "in.xlsx") as book:
        sheet = book.add_worksheet()
        for index, row in enumerate(records(count)):
            sheet.write_row(index, 0, row)


def preview(path):
    read_sheets(path, max_rows=30)


def extend(path, count):
    rows = ((number, [f"头痛；发热；小便黄 {number}", "已确认", "肝郁脾虚证"]) for number in range(2, count + 2))
    extend_workbook(path, path.with_name("out.xlsx"), NewColumns("Sheet1", 1, ["甲", "乙", "丙"], rows), [])


def matrix(out):
    def rows():
        for number in range(5000):
            row = [0] * 1500
            for column in random.sample(range(1500), 12):
                row[column] = 1
            yield [f"{number:07}", *row]

    write_tables(out, [Table("matrix", ["id", *map(str, range(1500))], rows())])


def measured(name, step, *arguments):
    started = time.process_time()
    step(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{name:28} {time.process_time() - started:6.2f} CPU s {peak:5} MB", flush=True)


def main():
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 500_000
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        steps = [
            ("make the files", make_files, folder, count),
            ("write 5,000 x 1,500 matrix", matrix, folder / "m.xlsx"),
        ]
        steps += [("preview the matrix", preview, folder / "m.xlsx")]
        for path in folder / "in.xlsx", folder / "in.csv":
            steps += [(f"preview {path.suffix}", preview, path), (f"read {path.suffix}", read_sheets, path)]
            steps += [(f"extend {path.suffix}", extend, path, count)]
        for step in steps:
            process = multiprocessing.get_context("spawn").Process(target=measured, args=step)
            process.start()
            process.join()


if __name__ == "__main__":
    main()
