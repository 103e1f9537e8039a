"""The descriptions that the case benchmarks share."""

from ml.cases.corpus import Description
from ml.cases.engine import read_examples


def read(data, side):
    examples = read_examples(data / "cases" / f"{side}.jsonl")
    return [Description(row, e.input["topic"], e.target["text"]) for row, e in enumerate(examples, 1)]
