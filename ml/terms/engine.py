"""Term conversion: `{"text"}` in, `{"labels", "confidence", "candidates"}` out. Each method is a package."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType

from ml.capabilities import GPU_METHODS, has_gpu
from ml.contract import Dataset, Evaluation, Example, Json, Overrides, Predictor, Run
from ml.terms import metrics
from ml.terms.sheets import merge_terms, read_pairs, read_vocabulary

_PACKAGES = {"fast": "fast", "accurate": "accurate", "stc-tc": "paper"}


def default_method() -> str:
    return GPU_METHODS["terms"] if has_gpu() else "fast"


def read_dataset(folders: Sequence[Path]) -> Dataset:
    def pairs(name: str) -> list[Example]:
        return [example for folder in folders if (folder / name).exists() for example in read_pairs(folder / name)]

    vocabulary = merge_terms(term for folder in folders for term in read_vocabulary(folder / "vocabulary.tsv"))
    return Dataset(pairs("train.tsv"), pairs("dev.tsv"), vocabulary)


def read_examples(file: Path) -> list[Example]:
    return read_pairs(file)


def train(data: Dataset, folder: Path, run: Run) -> Json:
    return _method(run.method).train(data, folder, run)


def load(folder: Path, method: str, overrides: Overrides) -> Predictor:
    return _method(method).load(folder, overrides)


def evaluate(predictor: Predictor, examples: Sequence[Example]) -> Evaluation:
    outputs = predictor.predict([example.input for example in examples])
    gold = [example.target["labels"] for example in examples]
    return Evaluation(metrics.summarise(outputs, gold), [float(r) for r in metrics.rightness(outputs, gold)], outputs)


def _method(name: str) -> ModuleType:
    return import_module(f"ml.terms.{_PACKAGES[name]}.method")
