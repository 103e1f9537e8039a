"""Compares the agreement statistics with published worked examples, and times a large report.

python -m tests.benchmarks.agreement [DATA]
"""

import json
import random
import sys
import time
from pathlib import Path

from ml.agreement import cohen, fleiss, krippendorff_alpha, report


def estimate(example):
    if table := example.get("contingency_table"):
        pairs = [(i, j) for i, row in enumerate(table) for j, count in enumerate(row) for _ in range(count)]
        return cohen(*zip(*pairs, strict=True), order=range(len(table)), weights=example["weights"])
    if counts := example.get("counts_subject_by_category"):
        items = ([category for category, count in enumerate(row) for _ in range(count)] for row in counts)
        return fleiss([(item, *rating) for item, row in enumerate(items) for rating in enumerate(row)])
    if example["level"] not in ("nominal", "ordinal"):
        return None
    rows = enumerate(example["ratings_rater_by_unit"])
    ratings = [(item, rater, value) for rater, row in rows for item, value in enumerate(row) if value is not None]
    order = sorted({value for _, _, value in ratings}) if example["level"] == "ordinal" else None
    return krippendorff_alpha(ratings, order)


def main():
    data = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")
    failed = False
    for example in json.loads((data / "metrics/agreement.json").read_text(encoding="utf-8"))["examples"]:
        if (found := estimate(example)) is None:
            print(f"{example['id']:30} not offered: ratings are categories, not measurements")
            continue
        expected = [example["expected"], *example.get("ci95", ())]
        figures = [round(figure, example["decimals"]) for figure in (found.value, found.low, found.high)]
        agrees = figures[: len(expected)] == expected
        failed |= not agrees
        print(f"{example['id']:30} {'agrees' if agrees else 'DIFFERS'} {figures} {expected}")

    choose = random.Random(0).choice
    for items in 2_000, 20_000:
        ratings = [(item, rater, choose(["lose", "tie", "win"])) for item in range(items) for rater in range(10)]
        started = time.process_time()
        report(ratings)
        print(f"report on {items} items and 10 raters: {time.process_time() - started:.1f} CPU s")
    return failed


if __name__ == "__main__":
    sys.exit(main())
