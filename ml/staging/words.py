"""CNNSAD's view of a record: words from a learnt list, and how like the training records it is."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ml.identifiers import mask
from ml.staging.case import Case
from ml.staging.markers import MARKERS
from ml.staging.record import half_width, lower

UNKNOWN = 0
# A word in fewer records than this could point to a patient.
MIN_RECORDS = 5
MAX_WORDS = 20_000

_TOKEN = re.compile(r"[一-鿿]+|[a-z][a-z0-9]*|\d+(?:\.\d+)?")
_SERIAL_NUMBER = re.compile(r"\d{4}")
_ENGLISH_NAME = re.compile(
    r"\b(?i:dr|mr|mrs|ms|prof|name|patient|pathologist|physician|surgeon"
    r"|by)\b[.: ]{1,3}(?:[A-Z][A-Za-z.'-]{0,20},? ?){1,3}"
    r"|\b(?:[A-Z][A-Za-z.'-]{0,20},? ){1,3}M\.?D\b"
)

Cutter = Callable[[str], list[str]]


def tokens(text: str, cut: Cutter) -> list[str]:
    found = _TOKEN.findall(lower(half_width(text)))
    return [word for token in found for word in ([token] if token.isascii() else cut(token))]


def patient_tokens(case: Case) -> list[str]:
    """Markers, age, smoking and family history enter the network as words after the text."""
    levels = []
    for name, measurement in case.markers.items():
        upper = MARKERS[name].upper
        levels.append(f"<{name} {sum(measurement.raised(upper * times) for times in (1, 3, 10))}>")
    facts = {"decade": case.age and case.age // 10, "smoker": case.smoker, "family": case.family_history}
    return sorted(levels) + [f"<{name} {value}>" for name, value in facts.items() if value is not None]


def shareable_words(case: Case, cut: Cutter) -> set[str]:
    words = tokens(_ENGLISH_NAME.sub(" ", mask(case.text)), cut)
    return {word for word in words if not _SERIAL_NUMBER.search(word)} | set(patient_tokens(case))


class WordList:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._ids = {word: number for number, word in enumerate(self.words, UNKNOWN + 1)}

    @classmethod
    def learn(cls, records: Sequence[set[str]]) -> WordList:
        counts = Counter(word for words in records for word in words)
        common = sorted(
            (word for word in counts if counts[word] >= MIN_RECORDS), key=lambda word: (-counts[word], word)
        )
        return cls(common[:MAX_WORDS])

    def __len__(self) -> int:
        return len(self.words) + 1

    def encode(self, case: Case) -> np.ndarray:
        words = tokens(case.text, self._cut) + patient_tokens(case)
        return np.array([self._ids.get(word, UNKNOWN) for word in words], dtype=np.int64)

    @cached_property
    def _cut(self) -> Cutter:
        """Longest match against the list, so that prediction needs no segmentation model."""
        chinese = [word for word in self.words if not word.isascii()]
        if not chinese:
            return list
        from ml.segmentation import Dictionary  # imports pkuseg, which English models can do without

        dictionary = Dictionary(chinese)

        def cut(text: str) -> list[str]:
            words, end = [], 0
            for start, stop in dictionary.spans(text):
                words += [*text[end:start], text[start:stop]]
                end = stop
            return [*words, *text[end:]]

        return cut


def profile(ids: np.ndarray, size: int) -> np.ndarray:
    """Which words a record uses, as a vector that is shorter than 1 by its share of unknown words."""
    used = np.zeros(size, dtype=np.float32)
    used[ids] = 1
    used[UNKNOWN] = 0
    return used / np.sqrt(max(1, used.sum() + (ids == UNKNOWN).sum()), dtype=np.float32)
