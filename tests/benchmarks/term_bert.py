"""`accurate` or `stc-tc` on the public term sets: trained on train.tsv alone, and scored on dev.tsv."""

import argparse
import json
import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from ml import folders
from ml.contract import Run
from ml.terms import engine
from tests.benchmarks.terms import SETS


def measure(folder, work, arguments):
    data = engine.read_dataset([folder])
    options = dict(option.split("=") for option in arguments.option)
    started = time.process_time()
    run = Run(arguments.method, work / "checkpoints", options=options)
    manifest = folders.train("terms", replace(data, dev=()), work / "model", run)
    figures = {"train_cpu_seconds": round(time.process_time() - started), "notes": manifest.summary["notes"]}
    figures["held_out"] = manifest.summary["metrics"]

    model = folders.load(work / "model")
    started = time.process_time()
    evaluation = engine.evaluate(model, data.dev)
    figures["terms_per_cpu_second"] = round(len(data.dev) / (time.process_time() - started))
    figures["dev"] = evaluation.metrics
    if hasattr(model, "cheap"):
        figures["dev_without_bert"] = engine.evaluate(model.cheap, data.dev).metrics
    by_confidence = sorted(
        zip((output["confidence"] for output in evaluation.outputs), range(len(data.dev)), strict=True)
    )
    wrong = [not evaluation.scores[index] for _, index in by_confidence]
    for rate in arguments.check_rate:
        figures[f"wdr_at_{rate}"] = round(sum(wrong[: round(rate * len(wrong))]) / sum(wrong), 4)
    figures["peak_megabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--method", choices=("accurate", "stc-tc"), default="accurate")
    parser.add_argument("--option", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--check-rate", type=float, nargs="*", default=[], help="also give the WDR at these rates")
    parser.add_argument("--work", type=Path, help="keep models and checkpoints here, and resume from them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.sets:
            work = (arguments.work or Path(scratch)) / arguments.method / name
            print(name, json.dumps(measure(arguments.data / "terms" / name, work, arguments)), flush=True)


if __name__ == "__main__":
    main()
