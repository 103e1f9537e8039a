"""Finding words that the segmenter breaks up, by pointwise mutual information and left and right entropy."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from ml.segmentation import Segmenter

MAX_PARTS = 4
MAX_CHARACTERS = 10
MIN_COUNT = 3
MIN_PMI = 3.0
MIN_ENTROPY = 0.9

_PART = re.compile("[\u3400-\u9fffA-Za-z]+")
# Grammar and counting words bind to anything, and begin or end no term.
_GLUE = frozenset(
    "的了着过是在有和与及或也都就还又很太不没未无我你您他她这那个吗呢吧啊请做吃说去到后前时一两几多些点次天年月"
)

Parts = tuple[str, ...]


@dataclass(frozen=True)
class NewWord:
    """PMI and entropies are in bits."""

    word: str
    count: int
    pmi: float
    left_entropy: float
    right_entropy: float

    @property
    def score(self) -> float:
        return self.pmi + min(self.left_entropy, self.right_entropy)


def discover(
    texts: Iterable[str], segmenter: Segmenter, decided: Collection[str] = (), limit: int = 200
) -> list[NewWord]:
    """The best candidates first. Give the segmenter the dictionary, and list the rejected words in `decided`."""
    sentences = [segmenter.pieces(text) for text in texts]
    singles = Counter(piece for sentence in sentences for piece in sentence)
    counts = Counter(parts for sentence in sentences for _, parts in _runs(sentence))
    left: dict[Parts, list[str]] = defaultdict(list)
    right: dict[Parts, list[str]] = defaultdict(list)
    for sentence in sentences:
        padded = ["", *sentence, ""]
        for start, parts in _runs(sentence):
            if len(parts) > 1 and counts[parts] >= MIN_COUNT and not {parts[0], parts[-1]} & _GLUE:
                left[parts].append(padded[start])
                right[parts].append(padded[start + len(parts) + 1])

    total = singles.total()
    found: dict[str, NewWord] = {}
    for parts in sorted(left, key=counts.__getitem__):
        # A word is only as firm as its weakest joint.
        by_chance = max(counts[parts[:at]] * counts[parts[at:]] for at in range(1, len(parts)))
        pmi = math.log2(counts[parts] * total / by_chance)
        word = NewWord("".join(parts), counts[parts], pmi, _entropy(left[parts]), _entropy(right[parts]))
        if pmi >= MIN_PMI and min(word.left_entropy, word.right_entropy) >= MIN_ENTROPY and word.word not in decided:
            found[word.word] = word
    return sorted(_without_fragments(found), key=lambda word: (-word.score, word.word))[:limit]


def _runs(sentence: list[str]) -> Iterator[tuple[int, Parts]]:
    for start in range(len(sentence)):
        for end in range(start + 1, min(start + MAX_PARTS, len(sentence)) + 1):
            parts = tuple(sentence[start:end])
            if not _PART.fullmatch(parts[-1]) or sum(map(len, parts)) > MAX_CHARACTERS:
                break
            yield start, parts


def _entropy(neighbours: list[str]) -> float:
    """Punctuation or the text's edge proves a border, so each counts as a different neighbour."""
    counts = Counter(word if _PART.fullmatch(word) else at for at, word in enumerate(neighbours))
    return sum(count / len(neighbours) * math.log2(len(neighbours) / count) for count in counts.values())


def _without_fragments(found: dict[str, NewWord]) -> list[NewWord]:
    """A candidate that hardly occurs outside a longer one is a piece of that one."""
    fragments = set()
    for whole in found.values():
        for start in range(len(whole.word)):
            for end in range(start + 2, len(whole.word) + 1):
                piece = found.get(whole.word[start:end])
                if piece and piece is not whole and piece.count - whole.count < MIN_COUNT:
                    fragments.add(piece.word)
    return [word for word in found.values() if word.word not in fragments]
