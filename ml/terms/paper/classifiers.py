"""The converters that classify: STC-C and STC-TC as the paper gives them, and a reconstruction of STC-CC."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from cachetools import LRUCache
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from ml.neural.device import device
from ml.neural.inference import through_cache
from ml.neural.split_bert import SplitBert, mean_of_tokens

DROPOUT = 0.1
FILTERS = 256
CANDIDATES = 20
CANDIDATE_KERNELS = (10, 7, 5, 3)
TOKEN_KERNELS = (3, 2)
CACHED_TEXTS = 50_000


@dataclass(frozen=True)
class Pair:
    """An original term, and the positions of its standard terms in the converter's list."""

    text: str
    labels: frozenset[int]


class Converter(nn.Module):
    """A head on BERT's upper layers that gives each standard term a probability."""

    threshold: Tensor

    def __init__(self, bert: SplitBert, terms: Sequence[str]) -> None:
        super().__init__()
        self.bert, self.terms = bert, terms
        self.upper = bert.new_upper()
        self.dropout = nn.Dropout(DROPOUT)
        self.register_buffer("threshold", torch.tensor(0.5))

    def logits(self, texts: list[str]) -> Tensor:
        raise NotImplementedError

    def probabilities(self, texts: list[str]) -> Tensor:
        return self.logits(texts).float().sigmoid()

    def loss(self, pairs: list[Pair]) -> Tensor:
        return sigmoid_loss(self.logits([pair.text for pair in pairs]), self.targets(pairs))

    def encode(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        return self.upper(self.bert.states(texts))

    def targets(self, pairs: list[Pair]) -> Tensor:
        targets = torch.zeros(len(pairs), len(self.terms))
        for row, pair in zip(targets, pairs, strict=True):
            row[list(pair.labels)] = 1
        return targets.to(device())


class StcC(Converter):
    """BERT's pooled output, then one sigmoid per standard term."""

    def __init__(self, bert: SplitBert, terms: Sequence[str]) -> None:
        super().__init__(bert, terms)
        # Under frozen layers [CLS] never learns to sum up a term, and the mean of the tokens does far better.
        self.pooler = None if bert.frozen_layers else copy.deepcopy(bert.bert.pooler).requires_grad_(True)
        self.output = nn.Linear(bert.width, len(terms))
        # Starting from even odds, the first epochs would go on learning that most terms are wrong.
        nn.init.constant_(self.output.bias, -math.log(len(terms)))

    def logits(self, texts: list[str]) -> Tensor:
        return self.classify(*self.encode(texts))

    def pool(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.pooler(states) if self.pooler else mean_of_tokens(states, mask)

    def classify(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.output(self.dropout(self.pool(states, mask)))


class StcTC(StcC):
    """STC-C with a second input: a CNN over the 20 terms that a trained STC-C finds likeliest.

    One layer over the two inputs joined is the sum of a layer over each, so training starts from that STC-C.
    """

    def __init__(self, first: StcC) -> None:
        super().__init__(first.bert, first.terms)
        self.load_state_dict(first.state_dict())
        # Not a submodule: it is already trained, and is saved by itself.
        self._first = (first,)
        self._candidates: LRUCache[str, Tensor] = LRUCache(CACHED_TEXTS)
        self.candidate_embeddings = nn.Embedding(len(first.terms), first.bert.width)
        nn.init.normal_(self.candidate_embeddings.weight, std=0.1)
        self.cnn = _Cnn(first.bert.width, CANDIDATE_KERNELS, len(first.terms))

    def logits(self, texts: list[str]) -> Tensor:
        candidates = torch.stack(through_cache(self._candidates, self._likeliest, texts))
        return super().logits(texts) + self.cnn(self.candidate_embeddings(candidates))

    def _likeliest(self, texts: list[str]) -> Tensor:
        return self._first[0].logits(texts).topk(min(CANDIDATES, len(self.terms))).indices


class StcCC(StcC):
    """STC-C with a second input: a CNN over the states of the term's characters."""

    def __init__(self, bert: SplitBert, terms: Sequence[str]) -> None:
        super().__init__(bert, terms)
        self.cnn = _Cnn(bert.width, TOKEN_KERNELS, len(terms))

    def logits(self, texts: list[str]) -> Tensor:
        states, mask = self.encode(texts)
        return self.classify(states, mask) + self.cnn(states, mask)


class _Cnn(nn.Module):
    """Convolutions side by side, each pooled by its maximum, then a dense layer and the terms' logits."""

    def __init__(self, width: int, kernels: Sequence[int], terms: int) -> None:
        super().__init__()
        self.kernels = kernels
        # A linear layer over unfolded windows is a convolution, and trains faster than Conv1d on a CPU.
        self.convolutions = nn.ModuleList(nn.Linear(kernel * width, FILTERS) for kernel in kernels)
        self.dense = nn.Sequential(nn.Linear(len(kernels) * FILTERS, width), nn.Tanh(), nn.Dropout(DROPOUT))
        self.output = nn.Linear(width, terms, bias=False)
        nn.init.zeros_(self.output.weight)

    def forward(self, sequence: Tensor, mask: Tensor | None = None) -> Tensor:
        pooled = []
        for kernel, convolve in zip(self.kernels, self.convolutions, strict=True):
            padding = max(kernel - sequence.shape[1], 0) if mask is None else kernel - 1
            found = convolve(pad(sequence, (0, 0, 0, padding)).unfold(1, kernel, 1).flatten(2)).relu()
            pooled.append((found if mask is None else found * mask[..., None]).amax(1))
        return self.output(self.dense(torch.cat(pooled, 1)))


def sigmoid_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Summed over terms and averaged over examples, so that it does not fade as the vocabulary grows."""
    return binary_cross_entropy_with_logits(logits, targets, reduction="sum") / len(logits)
