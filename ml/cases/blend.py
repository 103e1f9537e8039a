"""The generator's distribution: the network's, blended with a trigram model and with the text's own earlier words.

A network that has seen little text is too sure of itself, and slow to use a term that the text has just introduced.
"""

from collections import defaultdict

import numpy as np

from ml.cases import ngrams
from ml.cases.alphabet import END, FIRST_CHARACTER, Alphabet

NGRAM_SHARE = 0.25
# How many earlier occurrences of the last 0, 1 and 2 tokens would weigh as much as the models.
PRIOR_COUNTS = (2000, 20, 10)
REMEMBERED = (0, 1, 2, 5)

_NOT_A_CHARACTER = "\ue002"


class Past:
    """The tokens of a text so far, and what has followed each short run of them."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self._following: dict[tuple[int, ...], list[int]] = defaultdict(list)

    def add(self, token: int) -> None:
        for size in REMEMBERED:
            if size <= len(self.tokens):
                self._following[self._last(size)].append(token)
        self.tokens.append(token)

    def followers(self, size: int) -> list[int]:
        """The tokens that came next wherever the last `size` tokens occurred before."""
        return self._following.get(self._last(size), []) if size <= len(self.tokens) else []

    def _last(self, size: int) -> tuple[int, ...]:
        return tuple(self.tokens[len(self.tokens) - size :])


class Blend:
    def __init__(self, alphabet: Alphabet, trigrams: ngrams.Ngrams) -> None:
        self._characters = [_NOT_A_CHARACTER] * FIRST_CHARACTER + alphabet.tokens[FIRST_CHARACTER:]
        self._characters[END] = ngrams.END
        numbers = {character: number for number, character in enumerate(self._characters)}
        self._steps = {
            history: (trigrams.rests[history], np.array([numbers[c] for c in given]), np.array([*given.values()]))
            for history, given in trigrams.shares.items()
        }
        self._single = self._refine(np.full(len(self._characters), 1 / len(self._characters), np.float32), "")

    def __call__(self, network: np.ndarray, past: Past) -> np.ndarray:
        """From the network's probabilities of the next token to the generator's. Both sum to one."""
        history = ngrams.pad("".join(self._characters[token] for token in past.tokens[-2:]))[-3:-1]
        trigram = self._refine(self._refine(self._single, history[1:]), history)
        blended = (1 - NGRAM_SHARE) * network + NGRAM_SHARE * trigram
        for size, prior in enumerate(PRIOR_COUNTS):
            if followers := past.followers(size):
                blended *= prior / (prior + len(followers))
                np.add.at(blended, followers, np.float32(1 / (prior + len(followers))))
        return blended

    def _refine(self, shorter: np.ndarray, history: str) -> np.ndarray:
        if history not in self._steps:
            return shorter
        rest, numbers, shares = self._steps[history]
        refined = shorter * rest
        refined[numbers] += shares
        return refined
