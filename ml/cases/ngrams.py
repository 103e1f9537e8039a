"""An interpolated Kneser-Ney trigram model of characters."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

FILE = "ngrams.safetensors"
ORDER = 3
DISCOUNT = 0.85
# Private-use characters, which cleaning removes from texts.
START, END = "\ue000", "\ue001"
# The last resort is uniform over Unicode, so probabilities sum to one over every character, seen or not.
UNIFORM = 1 / 0x110000


class Ngrams:
    """`shares[history][character]` is probability given outright; the rest follows the next shorter history."""

    def __init__(self, shares: dict[str, dict[str, float]]) -> None:
        self.shares = shares
        self.rests = {history: 1 - sum(given.values()) for history, given in shares.items()}

    @classmethod
    def of(cls, texts: Iterable[str], min_texts: int = 1) -> Ngrams:
        """Pairs and triples that occur in fewer than `min_texts` texts are forgotten."""
        following: dict[str, Counter[str]] = defaultdict(Counter)
        spread: Counter[str] = Counter()
        for text in map(pad, texts):
            spread.update({text[at : at + size] for size in range(2, ORDER + 1) for at in range(len(text))})
            for at in range(ORDER - 1, len(text)):
                # A shorter history counts the longer ones that it ends, not occurrences.
                for start in range(at - ORDER + 1, at + 1):
                    counts = following[text[start:at]]
                    counts[text[at]] += 1
                    if counts[text[at]] > 1:
                        break
        shares = {}
        for history, counts in following.items():
            total = counts.total()
            if kept := [c for c in counts if not history or spread[history + c] >= min_texts]:
                shares[history] = {c: (counts[c] - DISCOUNT) / total for c in kept}
        return cls(shares)

    @classmethod
    def load(cls, folder: Path) -> Ngrams:
        saved = load_file(folder / FILE)
        shares: dict[str, dict[str, float]] = {}
        for (*history, character), share in zip(saved["codes"].tolist(), saved["shares"].tolist(), strict=True):
            shares.setdefault("".join(chr(code) for code in history if code), {})[chr(character)] = share
        return cls(shares)

    def save(self, folder: Path) -> None:
        # Sorted, because the order of first appearance would spell out the records.
        entries = sorted((history + c, share) for history, given in self.shares.items() for c, share in given.items())
        codes = np.array([[ord(c) for c in gram.rjust(ORDER, "\0")] for gram, _ in entries], np.int32)
        save_file({"codes": codes, "shares": np.array([share for _, share in entries])}, folder / FILE)

    def probability(self, history: str, character: str) -> float:
        """`history` is the ORDER - 1 characters before."""
        probability = UNIFORM
        for start in range(len(history), -1, -1):
            if given := self.shares.get(history[start:]):
                probability = given.get(character, 0.0) + self.rests[history[start:]] * probability
        return probability

    def log_likelihood(self, padded: str) -> float:
        """Of all but the first ORDER - 1 characters, which are only history."""
        places = range(ORDER - 1, len(padded))
        return sum(math.log(self.probability(padded[at - ORDER + 1 : at], padded[at])) for at in places)

    def write(self, opening: str, limit: int, chance: random.Random) -> str:
        text = pad(opening)[:-1]
        while len(text) < limit and not text.endswith(END):
            text += self._draw(text[1 - ORDER :], chance)
        return text.strip(START + END)

    def _draw(self, history: str, chance: random.Random) -> str:
        if history and chance.random() < self.rests.get(history, 1.0):
            return self._draw(history[1:], chance)
        return chance.choices(list(self.shares[history]), list(self.shares[history].values()))[0]


def pad(text: str) -> str:
    return START * (ORDER - 1) + text + END
