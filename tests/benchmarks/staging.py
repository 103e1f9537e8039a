"""Accuracy, flags and speed of staging, on the public sets and on model-written Chinese notes.

python -m tests.benchmarks.staging [DATA] [--model FOLDER]

Without a model, one is trained on the pathology reports.
"""

import argparse
import csv
import resource
import tempfile
import time
from pathlib import Path

from ml import folders
from ml.contract import Example, Run
from ml.staging import calibration, engine, groups
from ml.staging.predictor import StagingPredictor

# Written and labelled by a model, by the 9th edition. An empty group means that no stage applies.
CHINESE_NOTES = Path(__file__).with_name("staging_notes_zh.tsv")


def chinese_notes():
    with CHINESE_NOTES.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            target = {"stage": groups.stage_of(row["group"]), "substage": row["group"] or None}
            yield Example({"text": row["text"].replace("\\n", "\n")}, target | {key: row[key] for key in "tnm"})


def check_stage_groups(file, predictor):
    with file.open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    codes = (f"{row['t'].replace('Any', 'T2a')}{row['n'].replace('Any', 'N1')}{row['m']}" for row in rows)
    lines = [{"text": f"NSCLC, {code}", "edition": row["edition"]} for code, row in zip(codes, rows, strict=True)]
    right = sum(output["substage"] == row["stage"] for output, row in zip(predictor.predict(lines), rows, strict=True))
    print(f"stage groups: {right} of {len(rows)}")


def check_old_editions(examples):
    labelled = [each for each in examples if each.input["year"] and all(each.target.values())]
    for edition in (6, 7):
        own = [each.target for each in labelled if groups.edition_in_force(int(each.input["year"])) == edition]
        agreeing = sum(
            each["substage"] in groups.possible_groups(each["t"], each["n"], each["m"], edition) for each in own
        )
        print(f"edition {edition}: the registry's group follows from its T, N and M in {agreeing} of {len(own)}")


def time_long_records(predictor, text):
    for length in (50_000, 500_000):
        for name, unit in (("reports", text), ("no punctuation", "右肺肿块3cm侵犯胸壁第7组淋巴结1/2肝转移")):
            started = time.process_time()
            predictor.predict([{"text": (unit * (length // len(unit) + 1))[:length]}])
            print(f"{length} characters, {name}: {time.process_time() - started:.2f} CPU s")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    data = arguments.data / "staging"
    pathology = engine.read_dataset([data / "pathology-en"])
    with tempfile.TemporaryDirectory() as scratch:
        model = arguments.model or Path(scratch) / "model"
        if not arguments.model:
            folders.train("staging", pathology, model, Run("combined", Path(scratch)))
            print(f"trained in {time.process_time():.0f} CPU s")
        combined = folders.load(model)
    radiology = engine.read_examples(data / "radiology-en/train.jsonl")
    sets = {
        "pathology dev": pathology.dev,
        "radiology": [Example(each.input | {"edition": 8}, each.target) for each in radiology],
        "Chinese notes": list(chinese_notes()),
    }
    for method, predictor in (("untrained", StagingPredictor("reader", calibration.PRESET)), ("combined", combined)):
        for name, examples in sets.items():
            started = time.process_time()
            metrics = engine.evaluate(predictor, examples).metrics
            print(f"{method}, {name}: {metrics}, {len(examples) / (time.process_time() - started):.0f} a CPU s")
    check_stage_groups(data / "stage-groups.csv", combined)
    check_old_editions([*pathology.train, *pathology.dev])
    time_long_records(combined, pathology.dev[0].input["text"][:200] + pathology.dev[1].input["text"][:800])
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
