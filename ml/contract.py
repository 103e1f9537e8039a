"""What every capability offers to the workers and to the command line."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

Json = dict[str, Any]


@dataclass(frozen=True)
class Term:
    """A standard term of a vocabulary."""

    term: str
    code: str = ""
    synonyms: tuple[str, ...] = ()


@dataclass(frozen=True)
class Example:
    """An input line, and the keys of the output line that a person has confirmed."""

    input: Json
    target: Json


@dataclass(frozen=True)
class Dataset:
    """What a model learns from. `dev` may be empty; an engine then holds out part of `train` itself."""

    train: Sequence[Example]
    dev: Sequence[Example] = ()
    vocabulary: Sequence[Term] = ()


@dataclass(frozen=True)
class Progress:
    """`stage` is a marked literal, and `done` the share of the whole run, from 0 to 1."""

    stage: str
    done: float
    loss: float | None = None


@dataclass(frozen=True)
class Run:
    """One training run.

    `report` raises to cancel. `checkpoints` survives a crash or a cancellation, and the same run is given the same
    folder again, so an engine resumes from whatever it finds there.
    """

    method: str
    checkpoints: Path
    seed: int = 0
    report: Callable[[Progress], None] = lambda progress: None
    options: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Overrides:
    """What an installation has changed since the model was trained."""

    vocabulary: Sequence[Term] | None = None
    threshold: float | None = None


@dataclass(frozen=True)
class Evaluation:
    """Overall metrics, and per example a score (higher is better) that pairs up between two models."""

    metrics: Json
    scores: list[float]
    outputs: list[Json]


class Predictor(Protocol):
    def predict(self, inputs: Sequence[Json]) -> list[Json]:
        """One output per input, each with `flagged` and `reasons` (marked literals).

        An unusable input gets a flagged output. It is never truncated, and never fails its batch.
        """


class Engine(Protocol):
    """The module `ml.<capability>.engine`."""

    def default_method(self) -> str: ...

    def read_dataset(self, folders: Sequence[Path]) -> Dataset: ...

    def read_examples(self, file: Path) -> list[Example]: ...

    def train(self, data: Dataset, folder: Path, run: Run) -> Json:
        """Write a model into the empty `folder`, and return the summary for its manifest."""

    def load(self, folder: Path, method: str, overrides: Overrides) -> Predictor: ...

    def evaluate(self, predictor: Any, examples: Sequence[Example]) -> Evaluation:
        """Score a predictor that this engine loaded."""
