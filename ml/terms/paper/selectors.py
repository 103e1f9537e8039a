"""Reconstructions of the converters that read candidate terms: STC-CNER and STC-M."""

import random
from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot
from torch.nn.utils.rnn import pad_sequence

from ml.neural.device import device
from ml.neural.inference import in_batches
from ml.neural.split_bert import SplitBert, mean_of_tokens
from ml.terms.paper.classifiers import DROPOUT, Converter, Pair, StcC, sigmoid_loss

HEAD_WIDTH = 128
TAGGED_CANDIDATES = 5
RANDOM_MISMATCHES = 8


class StcCner(StcC):
    """Classification picks candidates; a tagger reads them as one string after the term, and marks the right spans."""

    def __init__(self, bert: SplitBert, terms: Sequence[str]) -> None:
        super().__init__(bert, terms)
        self.read_term = nn.Linear(bert.width, HEAD_WIDTH)
        self.read_candidates = nn.Linear(bert.width, HEAD_WIDTH)
        self.tagger = nn.TransformerEncoderLayer(HEAD_WIDTH, 4, 2 * HEAD_WIDTH, DROPOUT, batch_first=True)
        self.tag = nn.Linear(HEAD_WIDTH, 1)

    def loss(self, pairs: list[Pair]) -> Tensor:
        states, mask = self.encode([pair.text for pair in pairs])
        logits, targets = self.classify(states, mask), self.targets(pairs)
        candidates, tagged = self._tag(states, mask, logits)
        return sigmoid_loss(logits, targets) + sigmoid_loss(tagged, targets.gather(1, candidates))

    def probabilities(self, texts: list[str]) -> Tensor:
        states, mask = self.encode(texts)
        logits = self.classify(states, mask).float()
        candidates, tagged = self._tag(states, mask, logits)
        return torch.zeros_like(logits).scatter(1, candidates, tagged.float().sigmoid())

    def _tag(self, states: Tensor, mask: Tensor, logits: Tensor) -> tuple[Tensor, Tensor]:
        """The candidates, and for each its classification logit plus the mean tag of its span."""
        likeliest, candidates = logits.topk(min(TAGGED_CANDIDATES, len(self.terms)))
        strings, owners = [], []
        for row in candidates.tolist():
            # Each span keeps its [SEP], which parts it from the next.
            spans = [span[1:] for span in self.bert.states([self.terms[index] for index in row])]
            strings.append(torch.cat(spans))
            owners.append(torch.cat([torch.full((len(span),), place) for place, span in enumerate(spans, 1)]))
        owner = pad_sequence(owners, batch_first=True).to(device())
        string = pad_sequence(strings, batch_first=True).to(device(), torch.float32)
        joined = torch.cat([self.read_candidates(string), self.read_term(states)], 1)
        read = self.tagger(joined, src_key_padding_mask=~torch.cat([owner > 0, mask], 1))
        tags = self.tag(read[:, : owner.shape[1]])
        in_span = one_hot(owner)[..., 1:]
        return candidates, likeliest + (tags * in_span).sum(1) / in_span.sum(1)


class StcM(Converter):
    """Encodes the term and a standard term alike, and judges each such pair: the same meaning or not."""

    def __init__(self, bert: SplitBert, terms: Sequence[str]) -> None:
        super().__init__(bert, terms)
        self.project = nn.Linear(bert.width, 2 * HEAD_WIDTH)
        self.offset = nn.Parameter(torch.tensor(0.8))
        self._standard: Tensor | None = None

    def train(self, mode: bool = True) -> Self:
        self._standard = None
        return super().train(mode)

    def loss(self, pairs: list[Pair]) -> Tensor:
        chance = random.Random(int(torch.randint(2**31, ())))
        others = chance.sample(range(len(self.terms)), min(RANDOM_MISMATCHES, len(self.terms)))
        shown = sorted(set(others).union(*(pair.labels for pair in pairs)))
        logits = self._match([pair.text for pair in pairs], self._vectors([self.terms[index] for index in shown]))
        return sigmoid_loss(logits, self.targets(pairs)[:, shown])

    def logits(self, texts: list[str]) -> Tensor:
        if self._standard is None:
            self._standard = torch.stack(in_batches(self._vectors, self.terms, length=len))
        return self._match(texts, self._standard)

    def _match(self, texts: list[str], standard: Tensor) -> Tensor:
        return 12 * (self._vectors(texts) @ standard.T - self.offset)

    def _vectors(self, texts: list[str]) -> Tensor:
        return normalize(self.project(self.dropout(mean_of_tokens(*self.encode(texts)))))
