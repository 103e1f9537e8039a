"""Telling whether a text copies a record, without keeping the record.

Each record is a small Bloom filter of its salted three-character runs. A filter never misses a run that the record
has, and wrongly claims about an eighth of all others. So one answer says little, where exact hashes would let a record
be spelt out character by character; a long stretch of answers says a lot.
"""

import hashlib
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

FILE = "fingerprints.safetensors"
RUN = 3
BITS_PER_RUN = 8
MIN_BITS = 64
FALSE_HITS = 1 - np.exp(-1 / BITS_PER_RUN)

COPIED_CHARACTERS = 20
# A near copy has this share of the runs of any one stretch in a single record, beyond what chance would give.
NEAR_SHARES = {24: 0.6, 40: 0.45, 80: 0.33}
RECORDS_AT_ONCE = 2048


@dataclass(frozen=True)
class Likeness:
    copied: bool
    near_copy: bool


@dataclass(frozen=True)
class Fingerprints:
    """Record `i` owns `bits[borders[i] : borders[i + 1]]`."""

    salt: np.ndarray
    borders: np.ndarray
    bits: np.ndarray

    @classmethod
    def of(cls, texts: Iterable[str]) -> Fingerprints:
        keys = sorted({_letters(text)[0] for text in texts})
        salt = np.frombuffer(hashlib.sha256("\n".join(keys).encode()).digest()[:8], np.uint64)
        borders = np.cumsum([0, *(max(MIN_BITS, BITS_PER_RUN * len(key)) for key in keys)])
        bits = np.zeros(borders[-1], bool)
        for key, start, end in zip(keys, borders, borders[1:], strict=False):
            bits[start + _hashes(key, salt) % (end - start)] = True
        return cls(salt, borders, bits)

    @classmethod
    def load(cls, folder: Path) -> Fingerprints:
        return cls(**load_file(folder / FILE))

    def save(self, folder: Path) -> None:
        save_file(vars(self), folder / FILE)

    def compare(self, text: str) -> Likeness:
        key, places = _letters(text)
        hashes = _hashes(key, self.salt)
        firsts, lasts = _stretches(places, len(text))
        copied = near_copy = False
        for totals in self._totals(hashes):
            copied |= bool(((totals[lasts] - totals[firsts]).max(axis=1) == lasts - firsts).any())
            for runs, share in NEAR_SHARES.items():
                if runs <= len(hashes):
                    most = (totals[runs:] - totals[:-runs]).max()
                    near_copy |= bool(most >= runs * (FALSE_HITS + (1 - FALSE_HITS) * share))
        return Likeness(copied, near_copy)

    def distance(self, text: str, *, besides_itself: bool = False) -> float:
        """The share of the text's runs that the nearest record lacks, allowing for false hits: 0 for a copy."""
        hashes = _hashes(_letters(text)[0], self.salt)
        hits = np.concatenate([[0], *(totals[-1] for totals in self._totals(hashes))])
        most = hits[hits < len(hashes)].max(initial=0) if besides_itself else hits.max()
        return float(min(1.0, (1 - most / max(1, len(hashes))) / (1 - FALSE_HITS)))

    def _totals(self, hashes: np.ndarray) -> Iterator[np.ndarray]:
        """`totals[n, record]` is how many of the first n runs the record claims, for some records at a time."""
        for at in range(0, len(self.borders) - 1, RECORDS_AT_ONCE):
            borders = self.borders[at : at + RECORDS_AT_ONCE + 1]
            totals = np.zeros((len(hashes) + 1, len(borders) - 1), np.int32)
            np.cumsum(self.bits[borders[:-1] + hashes[:, None] % np.diff(borders)], axis=0, out=totals[1:])
            yield totals


def _letters(text: str) -> tuple[str, list[int]]:
    """Letters and digits without case or width, so that punctuation hides no copy, and the place of each."""
    folded = [(at, c) for at, raw in enumerate(text) for c in unicodedata.normalize("NFKC", raw).lower() if c.isalnum()]
    return "".join(c for _, c in folded), [at for at, _ in folded]


def _stretches(places: list[int], length: int) -> tuple[np.ndarray, np.ndarray]:
    """For every 20 characters of the text, the range of runs that lie within them."""
    starts = np.arange(max(0, length - COPIED_CHARACTERS + 1))
    firsts = np.searchsorted(places, starts)
    lasts = np.searchsorted(places, starts + COPIED_CHARACTERS) - RUN + 1
    return firsts[lasts > firsts], lasts[lasts > firsts]


def _hashes(key: str, salt: np.ndarray) -> np.ndarray:
    codes = np.frombuffer(key.encode("utf-32-le"), np.uint32).astype(np.uint64)
    mixed = (codes[:-2] << 42 | codes[1:-1] << 21 | codes[2:]) ^ salt
    # SplitMix64's finaliser.
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> shift) * np.uint64(factor)
    return (mixed >> 33).astype(np.int64)
