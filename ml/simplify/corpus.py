"""Examples: reading them from JSON Lines, and taking them apart into pairs of sentences."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ml.contract import Dataset, Example, Json
from ml.jsonl import read_jsonl
from ml.messages import gettext_noop

BAD_LINE = gettext_noop("Line %(line)s of %(file)s is not a JSON object with a source and a list of references.")


def read_dataset(folders: Sequence[Path]) -> Dataset:
    """Each folder is a stage of training, and its number goes with its examples."""
    train = [
        replace(example, input=example.input | {"stage": stage})
        for stage, folder in enumerate(folders)
        for example in read_examples(folder / "train.jsonl")
    ]
    dev_files = [folder / "dev.jsonl" for folder in folders]
    return Dataset(train, [example for file in dev_files if file.exists() for example in read_examples(file)])


def read_examples(file: Path) -> list[Example]:
    return read_jsonl(file, _example, BAD_LINE)


def _example(row: Json) -> Example:
    source, texts = row["source"], row["references"]
    if not (isinstance(texts, list) and texts and all(isinstance(text, str) for text in [source, *texts])):
        raise ValueError
    return Example({"text": source}, {"text": texts[0], "references": texts})


def references(example: Example) -> list[str]:
    return example.target.get("references") or [example.target["text"]]


def sentence_pairs(examples: Sequence[Example]) -> list[tuple[str, str]]:
    """An approved passage comes aligned by sentence. Any other example is taken as one sentence."""
    pairs: list[tuple[str, str]] = []
    for example in examples:
        aligned = [(row["source"], row["text"]) for row in example.target.get("sentences", ())]
        pairs += aligned or [(example.input["text"], reference) for reference in references(example)]
    return pairs
