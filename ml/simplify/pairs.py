"""Training pairs: which ones teach simplification, and the control words that describe each."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from wordfreq import zipf_frequency

from ml.simplify.asides import BRACKETED, without_asides

MAX_WORDS = 48
# A pair that keeps more of its word pairs teaches copying; one with more new words teaches invention.
MAX_KEPT = 0.85
MAX_NEW_WORDS = 0.66
LENGTH_RATIOS = (0.3, 1.5)
RARE_BELOW_ZIPF = 4.0
# The share of a stage's pairs that is held over to the next, so that the last stage does not erase the others.
HELD_OVER = 0.4


@dataclass(frozen=True)
class Pair:
    source: str
    target: str

    @property
    def prompt(self) -> str:
        """The source, after words for how the target's length, wording and difficulty compare with it."""
        source, target = words(self.source), words(self.target)
        ratio, share = len(self.target) / len(self.source), kept(source, target)
        length = "short" if ratio < 0.75 else "medium" if ratio < 1.05 else "long"
        wording = "free" if share < 0.3 else "loose" if share < 0.55 else "close"
        difficulty = "easy" if _rare(target) < 0.7 * _rare(source) else "hard"
        return prompt(f"{length} {wording} {difficulty}", self.source)


def prompt(controls: str, sentence: str) -> str:
    return f"{controls}: {sentence}"


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def cleaned(source: str, target: str) -> Pair | None:
    """The pair without what a model could only learn to make up, or None if it teaches nothing good."""
    source = without_asides(source)
    before = words(source)
    target = BRACKETED.sub(lambda aside: aside[0] if set(words(aside[0])) <= set(before) else "", target)
    target = " ".join(target.split())
    after = words(target)
    if not (2 < len(before) <= MAX_WORDS and 2 < len(after) <= MAX_WORDS and target.isascii()):
        return None
    new = [word for word in after if word not in before]
    usable = (
        LENGTH_RATIOS[0] <= len(target) / len(source) <= LENGTH_RATIOS[1]
        and kept(before, after) <= MAX_KEPT
        and len(new) <= MAX_NEW_WORDS * len(after)
        and not any(word.isdigit() and int(word) > 10 for word in new)
    )
    return Pair(source, target) if usable else None


def schedule(stages: Sequence[Sequence[Pair]], limit: int, seed: int) -> list[list[Pair]]:
    """At most `limit` pairs in all. Later stages are nearer the task, so they are served first."""
    chance = random.Random(seed)
    chosen: list[list[Pair]] = []
    for earlier, pairs in reversed(list(enumerate(stages))):
        chosen.insert(0, chance.sample(pairs, min(len(pairs), limit if not earlier else limit * 3 // 4)))
        limit -= len(chosen[0])
    cuts = [int(len(pairs) * HELD_OVER) for pairs in chosen[:-1]] + [0]
    held = [[], *(pairs[:cut] for pairs, cut in zip(chosen, cuts, strict=True))]
    return [pairs[cut:] + older for pairs, cut, older in zip(chosen, cuts, held, strict=False)]


def kept(source: list[str], target: list[str]) -> float:
    bigrams = set(pairwise(source))
    return len(bigrams & set(pairwise(target))) / max(len(bigrams), 1)


def _rare(text: list[str]) -> int:
    return sum(word.isalpha() and zipf_frequency(word, "en", "small") < RARE_BELOW_ZIPF for word in text)
