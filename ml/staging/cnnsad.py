"""A trained CNNSAD: one convolutional network per stage over shared word vectors. It predicts without torch."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from ml.staging.groups import STAGES
from ml.staging.words import UNKNOWN, WordList, profile

WIDTHS = (2, 3, 4)
WORDS_FILE, WEIGHTS_FILE = "words.json", "cnnsad.safetensors"
# The logit of a stage that had no examples to learn from.
UNSEEN = -6.0


def padded(ids: np.ndarray) -> np.ndarray:
    """So that the widest filter fits the shortest record."""
    return np.append(ids, [UNKNOWN] * max(WIDTHS))


@dataclass(frozen=True)
class Cnnsad:
    """`weights` holds `vectors`, each stage's layers under its numeral, and what `is_familiar` needs."""

    words: WordList
    weights: dict[str, np.ndarray]

    @classmethod
    def load(cls, folder: Path) -> Cnnsad:
        return cls(WordList(json.loads((folder / WORDS_FILE).read_bytes())), load_file(folder / WEIGHTS_FILE))

    def save(self, folder: Path) -> None:
        (folder / WORDS_FILE).write_text(json.dumps(self.words.words, ensure_ascii=False), encoding="utf-8")
        save_file(self.weights, folder / WEIGHTS_FILE)

    def logits(self, ids: np.ndarray) -> np.ndarray:
        """Each stage against the rest, over the whole record."""
        vectors = self.weights["vectors"][padded(ids)]
        windows = [np.hstack([vectors[at : len(vectors) - width + 1 + at] for at in range(width)]) for width in WIDTHS]
        return np.array([self._logit(stage, windows) for stage in STAGES])

    def likeness(self, ids: np.ndarray) -> float:
        """The cosine between the record's words and the nearest kind of training record."""
        return float((self.weights["kinds"] @ profile(ids, len(self.words))).max())

    def is_familiar(self, ids: np.ndarray) -> bool:
        return self.likeness(ids) >= self.weights["least_likeness"][0] and self.has_enough_words(ids)

    def has_enough_words(self, ids: np.ndarray) -> bool:
        return bool(len(ids) >= self.weights["fewest_words"][0])

    def _logit(self, stage: str, windows: list[np.ndarray]) -> float:
        weights = self.weights
        if f"{stage}.output.bias" not in weights:
            return UNSEEN
        pooled = [
            (weights[f"{stage}.filters.{number}.weight"] @ window.T).max(axis=1)
            + weights[f"{stage}.filters.{number}.bias"]
            for number, window in enumerate(windows)
        ]
        features = np.maximum(np.concatenate(pooled), 0)
        return float((weights[f"{stage}.output.weight"] @ features + weights[f"{stage}.output.bias"])[0])
