"""Skip-Gram word vectors, with negative sampling. gensim has no build for this Python."""

import numpy as np
import torch
from torch import nn
from torch.nn.functional import softplus

from ml.contract import Run
from ml.messages import gettext_noop
from ml.neural.device import device
from ml.neural.training import Plan, fit
from ml.staging.words import UNKNOWN

DIMENSIONS = 48
WINDOW = 4
NEGATIVES = 5
# Words more frequent than this are drawn less often than they occur.
FREQUENT_SHARE = 1e-3
STEPS, PAIRS_A_STEP = 600, 4096
# All the pairs of a step are set against the same few random words, which makes that one matrix product.
NOISE_WORDS = 64

EMBEDDING = gettext_noop("Learning word vectors")


def word_vectors(records: list[np.ndarray], size: int, run: Run) -> np.ndarray:
    """One row for each id, centred and of length 2. Ids that never occur, and the unknown word, get zeros."""
    vectors = np.zeros((size, DIMENSIONS), dtype=np.float32)
    chance = np.random.default_rng(run.seed)
    counts = np.bincount(np.concatenate(records), minlength=size)
    counts[UNKNOWN] = 0
    stream = torch.from_numpy(_thinned(records, counts, chance))
    if not len(places := (stream != UNKNOWN).nonzero()[:, 0]):
        return vectors

    torch.manual_seed(run.seed)
    centres, contexts = tables = nn.ModuleList(nn.Embedding(size, DIMENSIONS) for _ in range(2))
    for weight in tables.parameters():
        nn.init.normal_(weight, std=1 / DIMENSIONS)
    noise = torch.from_numpy(counts**0.75)

    def loss(_: list[int]) -> torch.Tensor:
        at = places[torch.randint(len(places), (PAIRS_A_STEP,))]
        # The lesser of two distances, since nearer words count for more.
        distance = torch.randint(1, WINDOW + 1, (2, PAIRS_A_STEP)).amin(0)
        near = stream[at + distance * (2 * torch.randint(2, (PAIRS_A_STEP,)) - 1)].to(device())
        centre = centres(stream[at].to(device()))
        others = contexts(torch.multinomial(noise, NOISE_WORDS, replacement=True).to(device()))
        losses = softplus(-(centre * contexts(near)).sum(1)) + NEGATIVES * softplus(centre @ others.T).mean(1)
        return (losses * (near != UNKNOWN)).mean()

    plan = Plan("words", EMBEDDING, 1, (0.2, 0.3), batch_size=1, learning_rate=0.03, weight_decay=0)
    fit(tables, range(STEPS), loss, plan, run)
    seen = counts > 0
    learnt = centres.get_parameter("weight").numpy(force=True)[seen]
    learnt -= learnt.mean(axis=0)
    vectors[seen] = 2 * learnt / np.maximum(np.linalg.norm(learnt, axis=1, keepdims=True), 1e-6)
    return vectors


def _thinned(records: list[np.ndarray], counts: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    """The known words, less a share of the frequent ones. No window spans the gap between two records."""
    rarity = FREQUENT_SHARE * counts.sum() / np.maximum(counts, 1)
    kept = np.where(counts > 0, np.sqrt(rarity) + rarity, 0)
    gap = np.full(WINDOW, UNKNOWN)
    thinned = (ids[chance.random(len(ids)) < kept[ids]] for ids in records)
    return np.concatenate([gap, *(part for ids in thinned for part in (ids, gap))])
