"""Training CNNSAD: Skip-Gram vectors, then a network per stage, with transfer and dynamic sampling."""

import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import nn

from ml.contract import Json, Progress, Run
from ml.messages import gettext_noop
from ml.neural.device import device
from ml.neural.training import Plan, fit
from ml.staging.case import Case
from ml.staging.cnnsad import WIDTHS, Cnnsad, padded
from ml.staging.groups import STAGES
from ml.staging.skip_gram import DIMENSIONS, word_vectors
from ml.staging.wording import is_chinese
from ml.staging.words import Cutter, WordList, profile, shareable_words

FILTERS = 32
BLOCK = 64
# Sampling probabilities are updated after each round. A round draws about as many records as there are.
ROUNDS = 12
FEWEST_BLOCKS_A_ROUND = 4
KINDS_OF_RECORD = 8
# A familiar record is at least this share as like its kind as the median training record is.
FAMILIAR_SHARE = 0.7
MOST_RECORDS_PROFILED = 2000

SEGMENTING = gettext_noop("Cutting the records into words")
TRAINING = gettext_noop("Training a network for each stage")


# A record's stage, and its target, which may give T, N and M.
Labels = tuple[str, Json]


@dataclass(frozen=True)
class Corpus:
    words: WordList
    ids: list[np.ndarray]
    vectors: np.ndarray


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.ModuleList(nn.Linear(width * DIMENSIONS, FILTERS) for width in WIDTHS)
        self.dropout = nn.Dropout(0.3)
        self.output = nn.Linear(len(WIDTHS) * FILTERS, 1)

    def forward(self, records: Sequence[torch.Tensor]) -> torch.Tensor:
        """Each record is a matrix of word vectors. A filter is a linear layer over `width` vectors laid end to end."""
        features = [
            torch.cat([self._pool(layer, width, vectors) for width, layer in zip(WIDTHS, self.filters, strict=True)])
            for vectors in records
        ]
        return self.output(self.dropout(torch.stack(features).relu())).squeeze(1).float()

    @staticmethod
    def _pool(layer: nn.Module, width: int, vectors: torch.Tensor) -> torch.Tensor:
        """Only the window that wins the max-pooling has a gradient, so only that one is computed with it."""
        weight, bias = layer.get_parameter("weight"), layer.get_parameter("bias")
        windows = vectors.flatten().unfold(0, width * DIMENSIONS, DIMENSIONS)
        with torch.no_grad():
            winners = (weight @ windows.contiguous().T).argmax(dim=1)
        return (windows[winners] * weight).sum(dim=1) + bias


class Sampler:
    """Draws blocks that are half positive, favouring records that the network has been getting wrong."""

    def __init__(self, positive: np.ndarray, chance: np.random.Generator) -> None:
        self._positive, self._chance = positive, chance
        self.weights = np.ones(len(positive))

    def update(self, predicted: np.ndarray) -> None:
        self.weights *= np.exp(np.abs(self._positive - predicted))

    def draw(self) -> np.ndarray:
        halves = (np.flatnonzero(self._positive), np.flatnonzero(~self._positive))
        return np.concatenate(
            [self._chance.choice(half, BLOCK // 2, p=self.weights[half] / self.weights[half].sum()) for half in halves]
        )


def prepare(cases: Sequence[Case], run: Run) -> Corpus:
    cut: Cutter = list
    if any(is_chinese(case.text) for case in cases):
        from ml.segmentation import load_segmenter  # 800 MB, so only for Chinese

        run.report(Progress(SEGMENTING, 0.1))
        cut = load_segmenter().cut
    records = []
    for number, case in enumerate(cases):
        run.report(Progress(SEGMENTING, 0.1 + 0.1 * number / len(cases)))
        records.append(shareable_words(case, cut))
    words = WordList.learn(records)
    ids = [words.encode(case) for case in cases]
    return Corpus(words, ids, word_vectors(ids, len(words), run))


def train(
    corpus: Corpus, examples: Sequence[Labels], run: Run, *, transfer: bool = True, sampling: bool = True
) -> Cnnsad:
    counts = Counter(stage for stage, _ in examples)
    order = sorted(counts, key=lambda stage: (-counts[stage], stage))
    networks: dict[str, Network] = {}
    for number, stage in enumerate(order):
        torch.manual_seed(run.seed + number)
        source = source_stage(stage, list(networks), examples) if transfer and networks else None
        networks[stage] = copy.deepcopy(networks[source]) if source else Network()
        positive = np.array([own == stage for own, _ in examples])
        span = (0.3 + 0.65 * number / len(order), 0.3 + 0.65 * (number + 1) / len(order))
        plan = Plan(f"stage-{stage}", TRAINING, ROUNDS, span, batch_size=1, learning_rate=5e-3)
        _fit_stage(networks[stage], corpus, positive, plan, run, sampling)
    weights = {
        f"{stage}.{name}": tensor.cpu().numpy()
        for stage, network in networks.items()
        for name, tensor in network.state_dict().items()
    }
    return Cnnsad(corpus.words, weights | {"vectors": corpus.vectors} | _familiarity(corpus, run.seed))


def source_stage(stage: str, larger: Sequence[str], examples: Sequence[Labels]) -> str:
    """The larger stage whose records share most T, N and M labels with this one's, or else the nearest."""

    def labels(of: str) -> Counter[str]:
        return Counter(target[key][:2] for each, target in examples if each == of for key in "tnm" if target.get(key))

    own = labels(stage)
    return max(
        larger, key=lambda other: ((own & labels(other)).total(), -abs(STAGES.index(other) - STAGES.index(stage)))
    )


def logits(network: Network, vectors: torch.Tensor, records: Sequence[np.ndarray]) -> torch.Tensor:
    return network([vectors[torch.from_numpy(padded(ids))] for ids in records])


def _fit_stage(network: Network, corpus: Corpus, positive: np.ndarray, plan: Plan, run: Run, sampling: bool) -> None:
    chance = np.random.default_rng(run.seed)
    sampler = Sampler(positive, chance)
    vectors = torch.from_numpy(corpus.vectors).to(device())
    blocks = max(FEWEST_BLOCKS_A_ROUND, len(positive) // BLOCK)
    drawn = 0

    def loss(_: list[int]) -> torch.Tensor:
        nonlocal drawn
        if sampling and drawn and drawn % blocks == 0:
            with torch.no_grad():
                pieces = (corpus.ids[start : start + BLOCK] for start in range(0, len(positive), BLOCK))
                sampler.update(
                    torch.cat([logits(network.eval(), vectors, each) for each in pieces]).sigmoid().cpu().numpy()
                )
            network.train()
        drawn += 1
        block = sampler.draw() if sampling else chance.integers(len(positive), size=BLOCK)
        distinct, places = np.unique(block, return_inverse=True)
        predicted = logits(network, vectors, [corpus.ids[index] for index in distinct])[torch.from_numpy(places)]
        return nn.functional.binary_cross_entropy_with_logits(
            predicted, torch.from_numpy(positive[block]).to(predicted)
        )

    # To the shared loop an "example" is a whole block, which is drawn only when its turn comes.
    fit(network, range(blocks), loss, plan, run)


def _familiarity(corpus: Corpus, seed: int) -> dict[str, np.ndarray]:
    sample = corpus.ids[:: 1 + len(corpus.ids) // MOST_RECORDS_PROFILED]
    profiles = np.stack([profile(ids, len(corpus.words)) for ids in sample])
    # A kind is the mean of many records, so that it tells nothing about any one of them.
    count = max(1, min(KINDS_OF_RECORD, len(np.unique(profiles, axis=0)) // 50))
    clusters = KMeans(count, n_init=1, random_state=seed).fit(profiles)
    sizes = np.bincount(clusters.labels_, minlength=count)
    kinds = clusters.cluster_centers_[sizes >= min(10, int(sizes.max()))]
    kinds = kinds / np.maximum(np.linalg.norm(kinds, axis=1, keepdims=True), 1e-6)
    return {
        "kinds": np.ascontiguousarray(kinds, dtype=np.float32),
        "least_likeness": np.array([max(0.1, FAMILIAR_SHARE * float(np.median((profiles @ kinds.T).max(axis=1))))]),
        "fewest_words": np.array([max(10, np.quantile([len(ids) for ids in corpus.ids], 0.02) / 2)]),
    }
