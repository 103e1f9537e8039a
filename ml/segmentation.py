"""Chinese word segmentation with pkuseg, keeping dictionary words whole."""

import os
import subprocess
import sys
import tempfile
import threading
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import spacy_pkuseg

from ml.messages import InputError, gettext_noop

SETTING = "XINGLIN_PKUSEG"
MEDICINE = "medicine"
GENERAL = "general"
# The makers' own wheel holds their general model. It is only unzipped: none of its code is installed or run.
GENERAL_WHEEL = "pkuseg==0.0.25 --hash=sha256:6fc2f97d0f66cc6722cf772e65dbcde1b01d8cc53b66ac4aa7bce639de79588f"
GENERAL_WHEEL_TAGS = ("--python-version=3.7", "--platform=manylinux1_x86_64")
GENERAL_FILES = ("features.pkl", "weights.npz")
DOWNLOAD_SECONDS = 900

UNAVAILABLE = gettext_noop(
    "The word segmentation model %(model)s could not be downloaded or read. "
    "Set XINGLIN_PKUSEG to a folder that holds a pkuseg model."
)

# pkuseg passes the folder being loaded through a global.
_loading = threading.Lock()


class Dictionary:
    """Finds its words in a text, from the left, taking the longest at each place."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self._words = {word.strip() for word in words} - {""}
        lengths: dict[str, set[int]] = {}
        for word in self._words:
            lengths.setdefault(word[0], set()).add(len(word))
        self._lengths = {first: sorted(found, reverse=True) for first, found in lengths.items()}

    def spans(self, text: str) -> list[tuple[int, int]]:
        spans, start = [], 0
        while start < len(text):
            candidates = (text[start : start + length] for length in self._lengths.get(text[start], ()))
            word = next((candidate for candidate in candidates if candidate in self._words), "")
            if word:
                spans.append((start, start + len(word)))
            start += len(word) or 1
        return spans


@dataclass(frozen=True)
class Segmenter:
    """`model` says which model is in use: a pkuseg name, "general", or a folder's own name."""

    model: str
    pkuseg: spacy_pkuseg.pkuseg
    dictionary: Dictionary

    def with_words(self, words: Iterable[str]) -> Segmenter:
        return replace(self, dictionary=Dictionary(words))

    def cut(self, text: str) -> list[str]:
        """The words and punctuation of the text, without the white space between them."""
        return [piece for piece in self.pieces(text) if not piece.isspace()]

    def pieces(self, text: str) -> list[str]:
        """As `cut`, with the white space too, so that the pieces join to give the text back."""
        borders, end = {0, len(text)}, 0
        for word in self.pkuseg.cut(text):
            start = text.index(word, end)
            end = start + len(word)
            borders |= {start, end}
        # Applied afterwards, because pkuseg's own `user_dict` mis-cuts when one entry is a prefix of another.
        for start, end in self.dictionary.spans(text):
            borders.difference_update(range(start, end))
            borders |= {start, end}
        return [text[start:end] for start, end in pairwise(sorted(borders))]


def load_segmenter(words: Iterable[str] = (), model: str | None = None) -> Segmenter:
    """`model` is a name or a folder, by default the setting. A process loads each model once."""
    with _loading:
        return _load(model or os.environ.get(SETTING) or MEDICINE).with_words(words)


@cache
def _load(model: str) -> Segmenter:
    try:
        source = str(_general_folder()) if model == GENERAL else model
        return Segmenter(Path(model).name, spacy_pkuseg.pkuseg(source), Dictionary())
    except Exception as error:  # pkuseg lets through whatever its downloader, unzipper and three parsers raise
        if model == MEDICINE:
            return _load(GENERAL)
        raise InputError(UNAVAILABLE, model=model) from error


def _general_folder() -> Path:
    home = Path(spacy_pkuseg.config.pkuseg_home)
    folder = home / GENERAL
    if folder.is_dir():
        return folder
    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home) as name:
        scratch = Path(name)
        (scratch / "wanted.txt").write_text(GENERAL_WHEEL, encoding="utf-8")
        # pip checks the hash, and knows the installation's mirror, proxy and certificates.
        download = ["download", "--no-input", "--no-deps", "--only-binary=:all:", "--retries=1", "-r", "wanted.txt"]
        command = [sys.executable, "-m", "pip", *download, *GENERAL_WHEEL_TAGS]
        subprocess.run(command, cwd=scratch, check=True, capture_output=True, timeout=DOWNLOAD_SECONDS)
        with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
            wheel.extractall(scratch, [f"pkuseg/models/default/{file}" for file in GENERAL_FILES])
        if not folder.is_dir():  # another worker may have finished first
            (scratch / "pkuseg/models/default").rename(folder)
    return folder
