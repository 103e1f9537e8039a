"""Ranking drafts by how much of each a doctor would probably have written, judged by the replies to like patients."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from ml.replies.wording import fold

TEMPERATURE = 0.1
PAIR_WORTH = 3.3
# Doctors repeat the patient's words more often than other patients' replies show, and her words keep a draft specific.
ECHO = 0.07
# What each character must earn. It makes drafts about as long as doctors' replies.
CHARACTER_COST = 0.14
# Agreement alone gives every patient the same few phrases, so a pair that rehearsed drafts held costs up to this more.
STOCK_COST = 0.15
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


def stock_costs(drafts: Iterable[str]) -> dict[str, float]:
    spread = Counter(gram for draft in drafts for gram, nth in grams(draft) if len(gram) == 2 and not nth)
    return {pair: STOCK_COST * (1 - math.exp(-count)) for pair, count in sorted(spread.items())}


def shares(similarities: Iterable[float]) -> list[float]:
    weights = [math.exp(similarity / TEMPERATURE) for similarity in similarities]
    total = sum(weights)
    return [weight / total for weight in weights]


class Consensus:
    def __init__(self, replies: Iterable[tuple[str, float]], patient_words: str, stock: dict[str, float]) -> None:
        """Each reply comes with its share of the vote."""
        self.stock = stock
        self.chances: dict[Gram, float] = defaultdict(float)
        for text, share in replies:
            for gram in grams(text):
                self.chances[gram] += share
        for gram in grams(patient_words):
            self.chances[gram] += ECHO

    def worth(self, text: str, beside: str = "") -> float:
        """What `text` adds to a draft that already holds `beside`."""
        added = grams.__wrapped__(beside + text) - grams(beside) if beside else grams(text)
        earned = math.fsum(self.chances.get(gram, 0) * (PAIR_WORTH if len(gram[0]) == 2 else 1) for gram in added)
        return earned - math.fsum(self.stock.get(gram, 0) for gram, _ in added) - CHARACTER_COST * len(text)
