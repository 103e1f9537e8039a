"""BERT's opinion of the cheap stage's best candidates."""

from collections.abc import Callable, Sequence
from math import prod

import torch
from cachetools import LRUCache
from numpy.typing import NDArray

from ml.neural.inference import through_cache
from ml.terms.accurate.matcher import Encoded, Matcher, similarities
from ml.terms.answers import Ranking
from ml.terms.known import MAX_CHARACTERS, Known

MIN_CANDIDATES, MAX_CANDIDATES = 3, 12
# BERT does not lift a candidate to the top from further behind than this.
MIN_SHARE_OF_BEST = 0.01
SURE_FROM = 0.9
CHUNK = 64
CACHE_TOKENS = 300_000


def needs_opinion(ranking: Ranking, known: Known) -> bool:
    """Not if the vocabulary settles the wording, or the cheap stage is sure of every candidate, in or out."""
    if not ranking.terms or len(ranking.key) > MAX_CHARACTERS or known.listed(known.completed(ranking.key)):
        return False
    certainty = prod(max(p, 1 - p) for p in ranking.probabilities)
    return ranking.probabilities[0] < 0.5 or certainty < SURE_FROM


def texts_of(ranking: Ranking, known: Known) -> list[str]:
    """The wording, then the candidates' names, then for each candidate its closest known wording."""
    in_reach = sum(p >= MIN_SHARE_OF_BEST * ranking.probabilities[0] for p in ranking.probabilities)
    count = min(max(in_reach, MIN_CANDIDATES), MAX_CANDIDATES)
    names = [known.key_of[term] for term in ranking.terms[:count]]
    return [known.completed(ranking.key), *names, *ranking.wordings[:count]]


class Judge:
    """The mean of trained matchers. It remembers the texts they have encoded, as the same candidates keep coming up."""

    def __init__(self, matchers: Sequence[Matcher], known: Known) -> None:
        self.known = known
        size = CACHE_TOKENS // len(matchers)
        self._caches: dict[Matcher, LRUCache[str, Encoded]] = {
            matcher: LRUCache(size, getsizeof=lambda encoded: len(encoded.tokens)) for matcher in matchers
        }

    def opinions(
        self, rankings: Sequence[Ranking], progress: Callable[[float], None] = lambda done: None
    ) -> list[NDArray]:
        """Per ranking, a row per candidate: three similarities to its name, and three to its closest wording."""
        opinions = []
        for start in range(0, len(rankings), CHUNK):
            progress(start / len(rankings))
            groups = [texts_of(ranking, self.known) for ranking in rankings[start : start + CHUNK]]
            each = [self._compare(matcher, groups) for matcher in self._caches]
            opinions += [torch.stack(found).mean(0).cpu().numpy() for found in zip(*each, strict=True)]
        return opinions

    def _compare(self, matcher: Matcher, groups: list[list[str]]) -> list[torch.Tensor]:
        texts = [text for group in groups for text in group]
        encoded = dict(zip(texts, through_cache(self._caches[matcher], matcher.encode_each, texts), strict=True))
        batches = ([Encoded.batch([encoded[t] for t in part]) for part in (group[:1], group[1:])] for group in groups)
        return [torch.cat(similarities(wording, others)[0].chunk(2), 1) for wording, others in batches]
