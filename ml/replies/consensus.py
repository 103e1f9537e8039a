"""Ranking drafts by how much of each a doctor would probably have written, judged by the replies to like patients."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from ml.replies.wording import fold

TEMPERATURE = 0.07
PAIR_WORTH = 3.0
# Doctors repeat the patient's words more often than other patients' replies show: chances for a character and a pair.
ECHO = {1: 0.12, 2: 0.04}
# Agreement alone gives every patient the same few phrases, so a pair that few replies hold earns a bonus.
RARITY_BONUS, RARE_ONE_IN = 0.3, 400
# What each character must earn. It makes drafts about as long as doctors' replies.
CHARACTER_COST = 0.28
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
    return len(one & other) > MAX_OVERLAP * min(len(one), len(other))


def rarity_bonuses(replies: Sequence[str]) -> dict[Gram, float]:
    spread = Counter(pair for text in replies for pair in {text[at : at + 2] for at in range(len(text) - 1)})
    return {(pair, 0): RARITY_BONUS * math.exp(-count / len(replies) * RARE_ONE_IN) for pair, count in spread.items()}


def shares(similarities: Iterable[float]) -> list[float]:
    weights = [math.exp(similarity / TEMPERATURE) for similarity in similarities]
    total = sum(weights)
    return [weight / total for weight in weights]


class Consensus:
    def __init__(self, replies: Iterable[tuple[str, float]], patient_words: str, bonuses: dict[Gram, float]) -> None:
        """Each reply comes with its share of the vote."""
        self.bonuses = bonuses
        self.chances: dict[Gram, float] = defaultdict(float)
        for text, share in replies:
            for gram in grams(text):
                self.chances[gram] += share
        for gram in grams(patient_words):
            self.chances[gram] += 0 if gram[1] else ECHO[len(gram[0])]

    def worth(self, text: str, beside: str = "") -> float:
        """What `text` adds to a draft that already holds `beside`."""
        earned = math.fsum(
            self.chances.get(gram, 0) * (PAIR_WORTH if len(gram[0]) == 2 else 1) + self.bonuses.get(gram, 0)
            for gram in grams(text) - grams(beside)
        )
        return earned - CHARACTER_COST * len(text)
