"""The simplification engine: see `ml.contract.Engine`. Only the method `t5` imports torch."""

import random
from pathlib import Path

from ml import endpoint
from ml.contract import Dataset, Json, Overrides, Progress, Run
from ml.messages import gettext_noop
from ml.simplify import prompting
from ml.simplify.corpus import read_dataset, read_examples, sentence_pairs
from ml.simplify.evaluation import evaluate
from ml.simplify.predictor import GlossaryWriter, Simplifier

__all__ = ["default_method", "evaluate", "load", "read_dataset", "read_examples", "train"]

SCORED_EXAMPLES = 100
GLOSSARY_ONLY = gettext_noop("This version explains terms from the glossary and does not reword sentences.")


def default_method() -> str:
    return "t5"


def train(data: Dataset, folder: Path, run: Run) -> Json:
    if run.method == "endpoint":
        endpoint.save(folder, run.options)
        return {"metrics": {"examples_shown": prompting.save_examples(sentence_pairs(data.train), folder)}, "notes": []}
    summary: Json = {"notes": [GLOSSARY_ONLY]}
    if run.method == "t5":
        from ml.simplify import training

        summary = training.train(data, folder, run)
    if not data.dev:
        return summary | {"metrics": {}}
    run.report(Progress(gettext_noop("Scoring the model"), 0.98))
    scored = random.Random(run.seed).sample(data.dev, min(len(data.dev), SCORED_EXAMPLES))
    return summary | {"metrics": evaluate(load(folder, run.method, Overrides()), scored).metrics}


def load(folder: Path, method: str, overrides: Overrides) -> Simplifier:
    if method == "t5":
        from ml.simplify.rewriting import T5Writer

        return Simplifier(T5Writer(folder))
    return Simplifier(prompting.EndpointWriter(folder) if method == "endpoint" else GlossaryWriter())
