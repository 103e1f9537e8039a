"""The language model as a whole: how likely it finds a description, and drawing new ones."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from ml.cases import network
from ml.cases.alphabet import END, FIRST_CHARACTER, Alphabet
from ml.cases.blend import Blend, Past
from ml.cases.corpus import Description
from ml.cases.guards import MIN_CHARACTERS, SENTENCE_ENDS
from ml.cases.ngrams import Ngrams
from ml.cases.stepping import RowCache, quantized
from ml.neural.device import device
from ml.neural.inference import in_batches
from ml.neural.pretrained import load_model

ROWS = 128
TEMPERATURE = 0.8
# Tokens less likely than this share of the likeliest are not drawn, by the blend's measure or by the network's.
MIN_SHARE = 0.06
VETO = 1e-3
# A token's weight is multiplied by this for each time that it has already followed the last 1, 2 or 5 tokens.
REPEAT_FACTORS = {1: 0.5, 2: 0.4, 5: 1e-4}
DOUBLING_FACTOR = 0.2
# Past this share of the room, the text ends with its next sentence.
WIND_UP = 0.7


@dataclass(frozen=True)
class Request:
    topic: str
    opening: str
    seed: str


@dataclass
class _Row:
    """`tokens` is the prompt, then what has been drawn."""

    opening: str
    tokens: list[int]
    chance: random.Random
    past: Past = field(default_factory=Past)
    drawn: list[int] = field(default_factory=list)


class Generator:
    def __init__(self, model: Any, alphabet: Alphabet, trigrams: Ngrams) -> None:
        self.model, self.alphabet, self.trigrams = model, alphabet, trigrams
        self.capacity = network.capacity(model)
        self._blend = Blend(alphabet, trigrams)
        self._sentence_ends = set(alphabet.encode(SENTENCE_ENDS))
        # Asterisks stand for masked identifiers in what the model learnt from.
        self._drawable = np.array(
            [n >= FIRST_CHARACTER and t != "*" for n, t in enumerate(alphabet.tokens)], np.float32
        )

    @classmethod
    def load(cls, folder: Path) -> Generator:
        model = load_model(folder.resolve(), AutoModelForCausalLM).to(device()).eval()
        return cls(model, Alphabet.load(folder), Ngrams.load(folder))

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.alphabet.save(folder)
        self.trigrams.save(folder)

    @torch.no_grad()
    def log_likelihood(self, description: Description) -> float:
        """Of the text and its end, given the topic."""
        total, past = 0.0, Past()
        for window in network.windows(self.alphabet, description.topic, description.text, self.capacity):
            tokens = torch.tensor([window.tokens[:-1]], device=self.model.device)
            logits = self.model(input_ids=tokens, use_cache=False).logits[0, window.given - 1 :]
            for token, probabilities in zip(window.tokens[window.given :], _probabilities(logits), strict=True):
                total += math.log(self._blend(probabilities, past)[token])
                past.add(token)
        return total

    def has_room(self, topic: str, opening: str) -> bool:
        return len(self.alphabet.prompt(topic)) + len(self.alphabet.encode(opening)) < WIND_UP * self.capacity

    def draw(self, requests: Sequence[Request]) -> list[str]:
        """One text per request, which depends on nothing but that request. The guards have not seen it yet."""
        return in_batches(self._draw_batch, requests, batch_size=ROWS)

    @cached_property
    def _fast_model(self) -> Any:
        return quantized(self.model)

    def _draw_batch(self, requests: list[Request]) -> list[str]:
        rows = [self._start(request) for request in requests]
        active = list(rows)
        cache = RowCache(self.model.config.num_hidden_layers, self.capacity)
        for position in range(self.capacity):
            tokens = torch.tensor([[row.tokens[position]] for row in active], device=self.model.device)
            logits = self._fast_model(input_ids=tokens, cache=cache, use_cache=True).logits[:, -1]
            for row, probabilities in zip(active, _probabilities(logits), strict=True):
                if len(row.tokens) == position + 1:
                    token = self._choose(row, probabilities)
                    row.tokens.append(token)
                    row.drawn.append(token)
                    row.past.add(token)
            # The last row takes a finished one's place, so that nothing more is computed for it.
            for place in reversed(range(len(active))):
                if active[place].tokens[-1] == END:
                    cache.move(len(active) - 1, place)
                    active[place] = active[-1]
                    active.pop()
            if not active:
                break
        return [row.opening + self.alphabet.decode([t for t in row.drawn if t != END]) for row in rows]

    def _start(self, request: Request) -> _Row:
        opening = self.alphabet.encode(request.opening)
        row = _Row(request.opening, self.alphabet.prompt(request.topic) + opening, random.Random(repr(request)))
        for token in opening:
            row.past.add(token)
        return row

    def _choose(self, row: _Row, from_network: np.ndarray) -> int:
        blended = self._blend(from_network, row.past)
        weights = blended * self._drawable
        if row.drawn and row.drawn[-1] in self._sentence_ends and len(row.opening) + len(row.drawn) >= MIN_CHARACTERS:
            if len(row.tokens) > WIND_UP * self.capacity:
                return END
            weights[END] = blended[END]
        # The blend's guesses look two characters back at most, so the network has a veto.
        weights[from_network < MIN_SHARE * (from_network * self._drawable).max()] *= VETO
        weights[row.tokens[-1]] *= DOUBLING_FACTOR
        for size, factor in REPEAT_FACTORS.items():
            if followers := row.past.followers(size):
                np.multiply.at(weights, followers, np.float32(factor))
        likely = np.flatnonzero(weights >= MIN_SHARE * weights.max())
        totals = np.cumsum(weights[likely] ** (1 / TEMPERATURE))
        return int(likely[np.searchsorted(totals, row.chance.random() * totals[-1])])


def perplexity(log_likelihoods: Sequence[float], descriptions: Sequence[Description]) -> float:
    """Per character. A text's end counts as one more."""
    return math.exp(-sum(log_likelihoods) / sum(len(description.text) + 1 for description in descriptions))


def _probabilities(logits: torch.Tensor) -> np.ndarray:
    return logits.float().softmax(-1).cpu().numpy()
