"""Scoring a simplifier, always beside the baseline that copies its input."""

from collections.abc import Sequence
from statistics import fmean

from ml.contract import Evaluation, Example, Predictor
from ml.simplify import metrics
from ml.simplify.corpus import references
from ml.simplify.metrics import Case


def evaluate(predictor: Predictor, examples: Sequence[Example]) -> Evaluation:
    if not examples:
        return Evaluation({"texts": 0}, [], [])
    outputs = predictor.predict([example.input for example in examples])
    cases = [
        Case(example.input["text"], output["text"], references(example))
        for example, output in zip(examples, outputs, strict=True)
    ]
    copying = metrics.summarise([case._replace(output=case.source) for case in cases])
    figures: dict[str, float] = {"texts": len(cases)}
    for name, value in metrics.summarise(cases).items():
        figures |= {name: value} | ({f"copy_{name}": copying[name]} if name in copying else {})
    figures["flagged"] = fmean(output["flagged"] for output in outputs)
    return Evaluation(figures, [metrics.sari_easse([case]) for case in cases], outputs)
