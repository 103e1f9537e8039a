"""Ranking drafts by how much of each a doctor would probably have written, judged by the replies to like patients."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from ml.replies.library import Reply
from ml.replies.wording import fold

TEMPERATURE = 0.1
PAIR_WORTH = 3.0
# What each character must earn. It sets the length of drafts to about that of doctors' replies.
CHARACTER_COST = 0.3
# Doctors repeat the patient's words more often than other patients' replies show.
ECHO = 0.06
MAX_OVERLAP = 0.5

Gram = tuple[str, int]


@lru_cache(maxsize=4096)
def grams(text: str) -> frozenset[Gram]:
    """Characters and pairs of them, numbered by occurrence, so that an intersection counts clipped matches."""
    text = "".join(text.split())
    counts = Counter([*text, *(text[at : at + 2] for at in range(len(text) - 1))])
    return frozenset((gram, nth) for gram, count in counts.items() for nth in range(count))


def alike(first: str, second: str) -> bool:
    one, other = ({gram for gram, _ in grams(fold(text)) if gram.isalnum()} for text in (first, second))
    return len(one & other) > MAX_OVERLAP * len(one | other)


class Consensus:
    def __init__(self, neighbours: Sequence[tuple[Reply, float]], patient_words: str) -> None:
        weights = [math.exp(similarity / TEMPERATURE) for _, similarity in neighbours]
        total = sum(weights)
        self.chances: dict[Gram, float] = defaultdict(float)
        self.actions: Counter[str] = Counter()
        for (reply, _), weight in zip(neighbours, weights, strict=True):
            self.actions[reply.action] += weight / total  # type: ignore[assignment]
            for gram in grams(reply.text):
                self.chances[gram] += weight / total
        for gram in grams(patient_words):
            self.chances[gram] += 0 if gram[1] else ECHO

    def worth(self, text: str) -> float:
        expected = math.fsum(
            self.chances.get(gram, 0) * (PAIR_WORTH if len(gram[0]) == 2 else 1) for gram in grams(text)
        )
        return expected - CHARACTER_COST * len(text)
