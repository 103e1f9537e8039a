"""Reply drafting on COVID-Dialogue and IMCS-21's acts.

python -m tests.benchmarks.replies drafts [--model MODEL] [--folds 8]
python -m tests.benchmarks.replies acts
python -m tests.benchmarks.replies networks [--epochs 4]
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from ml import folders
from ml.contract import Dataset, Example, Run
from ml.replies import engine, metrics
from ml.replies.acts import ActModel, read_acts
from ml.replies.dialogue import as_line, exchanges, read_dialogues

PARTS = 8
STRETCH = 20


def show(name, figures):
    print(name, json.dumps(json.loads(json.dumps(figures), parse_float=lambda text: round(float(text), 3))), flush=True)


def trained(data, method, **options):
    with tempfile.TemporaryDirectory() as scratch:
        folders.train("replies", data, Path(scratch) / "model", Run(method, Path(scratch), options=options))
        return folders.load(Path(scratch) / "model")


def nearest_replies(train, scored):
    """The baseline: the reply of the nearest training context, by character TF-IDF."""

    def contexts(examples):
        return ["".join(turn["text"] for turn in example.input["turns"])[-300:] for example in examples]

    vectoriser = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), sublinear_tf=True)
    known = vectoriser.fit_transform(contexts(train))
    return [
        train[best].target["text"] for best in (vectoriser.transform(contexts(scored)) @ known.T).toarray().argmax(1)
    ]


def compare(name, predictor, train, scored):
    references = [example.target["text"] for example in scored]
    nearest = metrics.text_metrics(nearest_replies(train, scored), references, predictor.inspector.names)
    started = time.process_time()
    figures = engine.evaluate(predictor, scored).metrics
    figures["cpu_seconds_each"] = (time.process_time() - started) / len(scored)
    show(f"{name} nearest", nearest)
    show(f"{name} drafts", figures)
    return {"nearest": nearest, "drafts": figures}


def drafts(arguments):
    """On `dev`, then on parts of `train` as large as it, because one split says little here."""
    data = engine.read_dataset([arguments.data / "replies/covid-zh"])
    if arguments.model:
        predictor = folders.load(arguments.model)
        compare("dev", predictor, data.train, data.dev)
        show("dev", unseen_perplexities(predictor, data))
        return
    compare("dev", trained(data, "retrieval"), data.train, data.dev)
    dialogues = read_dialogues(arguments.data / "replies/covid-zh/train.jsonl")
    numbered = [
        (number % PARTS, Example(as_line(turns), {"text": reply}))
        for number, dialogue in enumerate(dialogues)
        for turns, reply in exchanges(dialogue)
    ]
    parts = []
    for part in range(PARTS - arguments.folds, PARTS):
        train, scored = ([example for its, example in numbered if (its == part) == held] for held in (False, True))
        parts.append(compare(f"part {part}", trained(Dataset(train), "retrieval"), train, scored))
    for kind, first in parts[0].items() if parts else ():
        show(f"mean {kind}", {name: np.mean([part[kind][name] for part in parts]) for name in first})


def unseen_perplexities(predictor, data):
    """Without the replies that recur in `train`, and then also without those that share a long stretch with one."""

    def stretches(text):
        return {text[at : at + STRETCH] for at in range(len(text) - STRETCH + 1)}

    known = {example.target["text"] for example in data.train}
    known_stretches = set().union(*map(stretches, known))
    new = [example for example in data.dev if example.target["text"] not in known]
    unlike = [example for example in new if known_stretches.isdisjoint(stretches(example.target["text"]))]
    return {
        name: {"replies": len(kept), "perplexity": engine.network_metrics(predictor, kept).get("perplexity")}
        for name, kept in (("not_in_train", new), ("no_stretch_in_train", unlike))
    }


def acts(arguments):
    """Cross-validation over runs of 200 utterances."""
    turns, labels = read_acts(arguments.data / "replies/acts-zh/train.tsv")
    parts, right = np.arange(len(turns)) // 200 % 6, []
    for part in range(6):
        learnt, scored = np.flatnonzero(parts != part), np.flatnonzero(parts == part)
        model = ActModel.train([turns[n] for n in learnt], [labels[n] for n in learnt], Run("retrieval", Path()))
        right.append(np.mean(np.array(model.label([turns[n] for n in scored])) == [labels[n] for n in scored]))
    show("acts", {"accuracy": np.mean(right), "parts": right})


def networks(arguments):
    data = engine.read_dataset([arguments.data / "replies/covid-zh"])
    for network in ("paper", "no-knowledge", "seq2seq", "hred", "vhred"):
        started = time.process_time()
        predictor = trained(data, "combined", network=network, epochs=arguments.epochs)
        seconds = time.process_time() - started
        show(network, engine.network_metrics(predictor, data.dev) | {"cpu_seconds": seconds})
        show(network, unseen_perplexities(predictor, data))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("what", choices=["drafts", "acts", "networks"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--model", type=Path)
    parser.add_argument("--folds", type=int, default=PARTS)
    parser.add_argument("--epochs", default="4")
    given = parser.parse_args()
    {"drafts": drafts, "acts": acts, "networks": networks}[given.what](given)
