"""Accuracy, flagging, speed and learning curve of term conversion: `python -m tests.benchmarks.terms`.

Models learn from train.tsv alone and are scored on dev.tsv. Times are CPU seconds.
"""

import argparse
import random
import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from ml import folders
from ml.contract import Example, Run
from ml.terms import engine

SETS = ("tcm-patterns", "tcm-treatments", "tcm-symptoms", "lay-symptoms", "procedures", "diagnoses")
SHOWN = ("f1", "accuracy", "top5_recall", "unflagged_share", "unflagged_accuracy", "wdr_at_30", "calibration_error")
TIMED_TERMS = 2000


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--method", default="fast")
    parser.add_argument("--pairs", type=int, nargs="+", default=[None], help="train on this many pairs at most")
    parser.add_argument("--withhold", type=float, default=0, help="share of terms to remove, with their training pairs")
    arguments = parser.parse_args()
    for name in arguments.sets:
        data = without_some_terms(engine.read_dataset([arguments.data / "terms" / name]), arguments.withhold)
        shuffled = random.Random(0).sample(data.train, len(data.train))
        for count in arguments.pairs:
            figures = measure(replace(data, train=shuffled[:count]), arguments.method)
            print(name, *(f"{key}={value}" for key, value in figures.items()), flush=True)


def without_some_terms(data, share):
    """Their dev wordings then have no right term, and the model has met no such wording."""
    gone = {term.term for term in random.Random(0).sample(data.vocabulary, round(share * len(data.vocabulary)))}
    return replace(
        data,
        vocabulary=[term for term in data.vocabulary if term.term not in gone],
        train=[example for example in data.train if gone.isdisjoint(example.target["labels"])],
        dev=[Example(e.input, {"labels": [t for t in e.target["labels"] if t not in gone]}) for e in data.dev],
    )


def measure(data, method):
    with tempfile.TemporaryDirectory() as scratch:
        folder, run = Path(scratch, "model"), Run(method, Path(scratch))
        _, training = timed(folders.train, "terms", replace(data, dev=()), folder, run)
        predictor, loading = timed(folders.load, folder)
    evaluation, converting = timed(engine.evaluate, predictor, data.dev)
    speed = len(data.dev) / converting
    if len(data.dev) < TIMED_TERMS / 2:
        # Too few to time, so two training wordings at a time are spliced into unseen ones.
        texts, choose = [example.input["text"] for example in (*data.train, *data.dev)], random.Random(0).choice
        spliced = {choose(texts)[:2] + choose(texts)[2:] for _ in range(TIMED_TERMS)}
        speed = len(spliced) / timed(predictor.predict, [{"text": text} for text in spliced])[1]
    figures = {"pairs": len(data.train)} | {name: evaluation.metrics.get(name) for name in SHOWN}
    unanswerable = [out for out, e in zip(evaluation.outputs, data.dev, strict=True) if not e.target["labels"]]
    if unanswerable:
        figures["none_fits"] = len(unanswerable)
        figures["none_fits_empty"] = sum(not output["labels"] for output in unanswerable)
        figures["none_fits_flagged"] = sum(output["flagged"] for output in unanswerable)
    return figures | {
        "train_s": round(training, 1),
        "load_s": round(loading, 1),
        "terms_per_s": round(speed),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


if __name__ == "__main__":
    main()
