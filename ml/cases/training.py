"""Teaching the generator from cleaned descriptions and the searcher's rewordings of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from ml.cases import network
from ml.cases.alphabet import Alphabet
from ml.cases.corpus import Description
from ml.cases.generator import Generator, perplexity
from ml.cases.network import Window
from ml.cases.ngrams import Ngrams
from ml.contract import Progress, Run
from ml.messages import InputError, gettext_noop
from ml.neural.training import Plan, fit

LAYERS = {"small": 4, "scpm": 12}
LEARNING_RATES = {"small": 2e-4, "scpm": 1e-4}
# Every size of expansion that was tried made held-out perplexity worse: see docs/case-engine.md.
EXPANSION = 0.0
PASSES = 2
BATCH_TOKENS = 736
# A small sample is gone through more often, until the network has taken about this many steps.
MIN_STEPS = 120
MAX_PASSES = 12
# The trigram model goes wherever the generator goes, so it keeps nothing that is peculiar to one record.
NGRAM_MIN_TEXTS = 2

TRAINING = gettext_noop("Training the generator")
BAD_OPTION = gettext_noop("The options are layers (1 to 100), passes (1 to 100) and expansion (0 to 10).")


@dataclass(frozen=True)
class Recipe:
    """A pass is as many steps as the real descriptions take, so expansion does not lengthen training."""

    layers: int
    expansion: float = EXPANSION
    passes: int | None = None

    @classmethod
    def of(cls, run: Run) -> Recipe:
        recipe = cls(LAYERS[run.method])
        for name, text in run.options.items():
            try:
                kind, least, most = {"layers": (int, 1, 100), "passes": (int, 1, 100), "expansion": (float, 0, 10)}[
                    name
                ]
                value = kind(text)
            except (KeyError, ValueError) as error:
                raise InputError(BAD_OPTION) from error
            if not least <= value <= most:
                raise InputError(BAD_OPTION)
            recipe = replace(recipe, **{name: value})
        return recipe


def train_generator(
    real: Sequence[Description],
    reworded: Sequence[Description],
    held_out: Sequence[Description],
    recipe: Recipe,
    run: Run,
    span: tuple[float, float] = (0.0, 1.0),
) -> tuple[Generator, float]:
    """The generator at its best on `held_out`, and that perplexity."""
    latest = Progress(TRAINING, span[0])
    run.report(latest)
    torch.manual_seed(run.seed)
    alphabet = Alphabet.of(description.topic + description.text for description in real)
    model = network.build(network.base_name(), recipe.layers, alphabet)
    # Left as they are, the embeddings keep what the base knows about characters that the sample hardly has.
    model.get_input_embeddings().weight.requires_grad = False
    generator = Generator(model, alphabet, Ngrams.of((d.text for d in real), NGRAM_MIN_TEXTS))

    def report(progress: Progress) -> None:
        nonlocal latest
        latest = progress
        run.report(progress)

    def loss(batches: list[list[Window]]) -> torch.Tensor:
        return network.loss(model, batches[0])

    def score() -> float:
        scores = []
        for description in held_out:
            scores.append(generator.log_likelihood(description))
            run.report(replace(latest, loss=None))
        return -perplexity(scores, held_out)

    per_pass = len(_batches(generator, real))
    steps = per_pass * (recipe.passes or min(MAX_PASSES, max(PASSES, math.ceil(MIN_STEPS / per_pass))))
    batches = _batches(generator, [*real, *reworded])
    rate = LEARNING_RATES[run.method]
    # BERT's head was made for the twelfth layer, and for another task: it has the most to relearn.
    rates = {"cls.predictions.bias": 3e-3, "cls.predictions.transform": 5e-4}
    plan = Plan("generator", TRAINING, math.ceil(steps / len(batches)), span, 1, rate, rates, max_steps=steps)
    history = fit(model, batches, loss, plan, replace(run, report=report), score=score)
    return generator, -max(history.scores)


def _batches(generator: Generator, descriptions: Sequence[Description]) -> list[list[Window]]:
    """Windows of like length, with about as many tokens in every batch, so that all characters weigh alike."""
    windows = [
        w for d in descriptions for w in network.windows(generator.alphabet, d.topic, d.text, generator.capacity)
    ]
    batches: list[list[Window]] = [[]]
    for window in sorted(windows, key=lambda window: len(window.tokens)):
        if batches[-1] and (len(batches[-1]) + 1) * len(window.tokens) > BATCH_TOKENS:
            batches.append([])
        batches[-1].append(window)
    return batches
