"""What needs no model: wordings that doctors have decided, and wordings that the vocabulary lists."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ml.contract import Example, Term
from ml.terms.keys import match_key

# Several times the longest real diagnosis. Anything longer is running text.
MAX_CHARACTERS = 300
# 证 in a list of patterns, or 术 in a list of procedures, which records often leave off.
CUSTOMARY_ENDINGS = "证术"


class Pair(NamedTuple):
    key: str
    labels: tuple[str, ...]


def usable_key(text: object) -> str:
    """Empty for anything that is not a term-sized piece of text."""
    key = match_key(text) if isinstance(text, str) and len(text) <= MAX_CHARACTERS else ""
    return key if any(map(str.isalnum, key)) else ""


def pairs_of(examples: Iterable[Example]) -> list[Pair]:
    pairs = (Pair(usable_key(e.input.get("text")), tuple(sorted(set(e.target["labels"])))) for e in examples)
    return [pair for pair in pairs if pair.key]


class Known:
    """A vocabulary and decided pairs, by matching key.

    A pair that names a term outside the vocabulary, usually a retired one, is in `stale` and settles nothing.
    """

    def __init__(self, vocabulary: Sequence[Term], pairs: Iterable[Pair]) -> None:
        self.vocabulary = vocabulary
        self.key_of = {term.term: match_key(term.term) for term in vocabulary}
        self.terms: dict[str, list[str]] = defaultdict(list)
        self.synonyms: dict[str, list[str]] = defaultdict(list)
        for term in vocabulary:
            self.terms[self.key_of[term.term]].append(term.term)
            for key in dict.fromkeys(filter(None, map(usable_key, term.synonyms))):
                self.synonyms[key].append(term.term)
        self.pairs: list[Pair] = []
        self.stale: list[Pair] = []
        for key, labels in pairs:
            terms = self.terms_named(labels)
            (self.pairs if all(term in self.key_of for term in terms) else self.stale).append(Pair(key, terms))
        self.decided: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        for pair in reversed(self.pairs):  # so that the latest of equally common answers comes first
            self.decided[pair.key][pair.labels] += 1
        endings = Counter(key[-1:] for key in self.terms)
        self.ending = next((end for end in CUSTOMARY_ENDINGS if 2 * endings[end] > len(self.terms)), "")

    def terms_named(self, labels: Iterable[str]) -> tuple[str, ...]:
        """Labels as the vocabulary writes them, where they differ in script or width or are now synonyms."""
        found = ([label] if label in self.key_of else self.listed(match_key(label)) or [label] for label in labels)
        return tuple(sorted({terms[0] for terms in found}))

    def listed(self, key: str) -> list[str]:
        """The terms that the vocabulary gives for exactly this key. A term's own name outranks another's synonym."""
        return self.terms.get(key) or self.synonyms.get(key) or []

    def completed(self, key: str) -> str:
        """The key with the vocabulary's customary ending: 肾气不固 and 肾气不固型 become 肾气不固证."""
        if self.ending in key or key in self.terms:
            return key
        return (key.removesuffix("型") if self.ending == "证" else key) + self.ending
