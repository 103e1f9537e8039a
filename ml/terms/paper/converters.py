"""Training any of the seven converters, and turning its probabilities into answers."""

import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import torch
from torch import Tensor

from ml.contract import Progress, Run
from ml.neural.device import device, on_gpu
from ml.neural.inference import in_batches
from ml.neural.runs import part_of, reporter
from ml.neural.split_bert import READING, TRAINING, SplitBert
from ml.neural.training import Plan, fit
from ml.terms import known
from ml.terms.paper.classifiers import Converter, Pair, StcC, StcCC, StcTC
from ml.terms.paper.generators import StcLsg, StcTsg
from ml.terms.paper.selectors import StcCner, StcM

Answer = frozenset[str]

_HEADS: dict[str, Callable[[SplitBert, Sequence[str]], Converter]] = {
    "STC-C": StcC,
    "STC-CC": StcCC,
    "STC-CNER": StcCner,
    "STC-M": StcM,
    "STC-TSG": StcTsg,
    "STC-LSG": StcLsg,
}
DEV_SHARE = 0.15
THRESHOLDS = [step / 20 for step in range(1, 20)]


@dataclass(frozen=True)
class Scale:
    """The paper's settings. `members` is its i: OCMH compares with that many models of each of three kinds.

    `tc_epochs` are STC-TC's, which starts from a trained STC-C. The three rates are those of BERT's layers, of a
    head's inner layers and of its last one.
    """

    layers: int = 12
    trained_layers: int = 12
    epochs: int = 200
    tc_epochs: int = 200
    patience: int = 20
    batch_size: int = 16
    learning_rate: float = 3e-5
    head_rate: float = 3e-5
    output_rate: float = 3e-5
    members: int = 6


CPU_SCALE = Scale(
    layers=4,
    trained_layers=1,
    epochs=3,
    tc_epochs=1,
    batch_size=32,
    learning_rate=3e-4,
    head_rate=1e-3,
    output_rate=1e-2,
    members=2,
)


def default_scale() -> Scale:
    return Scale() if on_gpu() else CPU_SCALE


class Name(NamedTuple):
    """Converters of one kind differ in their seed."""

    kind: str
    number: int

    def __str__(self) -> str:
        return f"{self.kind}-{self.number}".lower()


@dataclass
class Family:
    """Converters that share frozen layers and a list of standard terms."""

    bert: SplitBert
    terms: Sequence[str]
    converters: dict[Name, Converter] = field(default_factory=dict)

    def add(self, name: Name) -> Converter:
        """An untrained converter. An STC-TC takes its candidates from the STC-C of its number."""
        if name.kind == "STC-TC":
            first = self.converters[Name("STC-C", name.number)]
            assert isinstance(first, StcC)
            converter: Converter = StcTC(first)
        else:
            converter = _HEADS[name.kind](self.bert, self.terms)
        self.converters[name] = converter.to(device())
        return converter

    def numbered(self, pairs: Sequence[known.Pair]) -> list[Pair]:
        numbers = {term: number for number, term in enumerate(self.terms)}
        return [Pair(key, frozenset(numbers[term] for term in labels if term in numbers)) for key, labels in pairs]

    def train(self, name: Name, pairs: Sequence[Pair], dev: Sequence[Pair], scale: Scale, run: Run) -> None:
        """Stops early on the development F1, and keeps the best epoch's weights and threshold."""
        torch.manual_seed(random.Random(f"{run.seed} {name}").getrandbits(63))
        converter = self.add(name)
        latest = Progress(TRAINING, 0)

        def report(progress: Progress) -> None:
            nonlocal latest
            run.report(latest := progress)

        def score() -> float:
            chances = probabilities(converter, [pair.text for pair in dev], lambda done: run.report(latest))
            threshold, f1 = move_threshold(chances, dev)
            converter.threshold.fill_(threshold)
            return f1

        rates = {"upper": scale.learning_rate, "pooler": scale.learning_rate, "output": scale.output_rate}
        if name.kind == "STC-TC":
            rates["output"] = scale.head_rate
        plan = Plan(
            str(name),
            TRAINING,
            scale.tc_epochs if name.kind == "STC-TC" else scale.epochs,
            batch_size=scale.batch_size,
            learning_rate=scale.head_rate,
            rates=rates,
            weight_decay=0,
            patience=scale.patience,
        )
        fit(converter, pairs, converter.loss, plan, replace(run, report=report), score=score)


def train_family(
    names: Sequence[Name], pairs: Sequence[known.Pair], dev: Sequence[known.Pair], scale: Scale, run: Run
) -> Family:
    """The converters know the standard terms of `pairs`, and no others. `dev` must not be empty."""
    terms = sorted({label for pair in pairs for label in pair.labels})
    texts = [pair.key for pair in (*pairs, *dev)]
    family = Family(SplitBert.from_base([*texts, *terms], scale.layers, scale.trained_layers), terms)
    family.bert.states(texts, reporter(part_of(run, 0, 0.05), READING))
    for done, name in enumerate(names):
        part = part_of(part_of(run, 0.05, 1), done / len(names), (done + 1) / len(names))
        family.train(name, family.numbered(pairs), family.numbered(dev), scale, part)
    return family


def hold_out(pairs: Sequence[known.Pair], share: float, seed: int) -> tuple[list[known.Pair], list[known.Pair]]:
    """The rest, and a random `share` of the wordings with all their pairs."""
    keys = sorted({pair.key for pair in pairs})
    held = set(random.Random(seed).sample(keys, math.ceil(share * len(keys))))
    return [pair for pair in pairs if pair.key not in held], [pair for pair in pairs if pair.key in held]


def probabilities(
    converter: Converter, texts: Sequence[str], progress: Callable[[float], None] = lambda done: None
) -> Tensor:
    rows = in_batches(lambda batch: converter.probabilities(batch).cpu(), texts, length=len, progress=progress)
    return torch.stack(rows)


def convert(converter: Converter, texts: Sequence[str]) -> list[Answer]:
    chosen = _chosen(probabilities(converter, texts), float(converter.threshold))
    return [frozenset(converter.terms[index] for index in row.nonzero()[:, 0].tolist()) for row in chosen]


def move_threshold(chances: Tensor, pairs: Sequence[Pair]) -> tuple[float, float]:
    """The threshold with the best F1 on `pairs` (of equals, the nearest to a half), and that F1."""
    rows = [row for row, pair in enumerate(pairs) for _ in pair.labels]
    columns = [label for pair in pairs for label in pair.labels]

    def f1(threshold: float) -> float:
        chosen = _chosen(chances, threshold)
        return 2 * int(chosen[rows, columns].sum()) / max(int(chosen.sum()) + len(rows), 1)

    best = max(THRESHOLDS, key=lambda threshold: (f1(threshold), -abs(threshold - 0.5)))
    return best, f1(best)


def frequent_terms(labels: Sequence[Sequence[str]]) -> set[str]:
    """The standard terms at or above Zipf's boundary between high and low frequency."""
    counts = Counter(term for terms in labels for term in terms)
    boundary = (math.sqrt(1 + 8 * list(counts.values()).count(1)) - 1) / 2
    return {term for term, count in counts.items() if count >= boundary}


def _chosen(chances: Tensor, threshold: float) -> Tensor:
    """The terms that reach the threshold or, when none does, the likeliest that has any chance."""
    return (chances >= chances.amax(1, keepdim=True).clamp(max=threshold)) & (chances > 0)
