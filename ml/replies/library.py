"""Approved replies, found by how like their consultation is to the present one. All of it lives under `local/`."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from ml.folders import LOCAL
from ml.replies.dialogue import DOCTOR, PATIENT, Turn, last_message
from ml.replies.grounding import Grounding
from ml.replies.passages import Sentence
from ml.replies.wording import fold, sentences

REPLIES, INDEX = f"{LOCAL}/replies.json", f"{LOCAL}/index.safetensors"
BUCKETS = 2**18
NEIGHBOURS = 400
LONGEST_VIEW = 400
# Of the patient's last message, the doctor's turn before it, all the patient's words, and the stage of the talk.
VIEW_WEIGHTS = (1.0, 0.5, 0.9, 0.45)
# A doctor's words are her own once she has used them unprompted in this many consultations.
UNPROMPTED = 2
_HASHER = HashingVectorizer(analyzer="char", ngram_range=(1, 2), n_features=BUCKETS, binary=True, norm=None)
_CONTENT = re.compile(r"(?=([^\W的了是有没不吗呢我你您好在也就都还和么这那个一以可要]{2}))")


class Exchange(NamedTuple):
    turns: Sequence[Turn]
    reply: str
    action: str
    grounding: Grounding | None


class Reply(NamedTuple):
    sentences: list[Sentence]
    action: str

    @property
    def text(self) -> str:
        return "".join(sentence.text for sentence in self.sentences)


class Library:
    """`index` has a row for each bucket and a column for each reply. `stock` is what overused wording costs."""

    def __init__(
        self, replies: list[Reply], idf: np.ndarray, index: sparse.csr_matrix, stock: dict[str, float]
    ) -> None:
        self.replies, self.idf, self.index, self.stock = replies, idf, index, stock

    @classmethod
    def of(cls, exchanges: Sequence[Exchange], stock: dict[str, float]) -> Library:
        counts = _counts([exchange.turns for exchange in exchanges])
        spread = np.stack([np.bincount(view.indices, minlength=BUCKETS) for view in counts])
        idf = np.log((len(exchanges) + 2) / (spread + 1)).astype(np.float32)
        return cls(_replies(exchanges), idf, _vectors(counts, idf).T.tocsr(), stock)

    @classmethod
    def load(cls, folder: Path) -> Library | None:
        if not (folder / REPLIES).exists():
            return None
        stored, arrays = json.loads((folder / REPLIES).read_bytes()), load_file(folder / INDEX)
        replies = [Reply([Sentence(*sentence) for sentence in parts], action) for parts, action in stored["replies"]]
        shape = (arrays["idf"].size, len(replies))
        index = sparse.csr_matrix((arrays["data"], arrays["indices"], arrays["starts"]), shape)
        return cls(replies, arrays["idf"], index, stored["stock"])

    def save(self, folder: Path) -> None:
        (folder / LOCAL).mkdir(exist_ok=True)
        stored = {"replies": self.replies, "stock": self.stock}
        (folder / REPLIES).write_text(json.dumps(stored, ensure_ascii=False), encoding="utf-8")
        arrays = {"data": self.index.data, "indices": self.index.indices, "starts": self.index.indptr}
        save_file({"idf": self.idf, **arrays}, folder / INDEX)

    def nearest(self, turns: Sequence[Turn]) -> list[tuple[Reply, float]]:
        """With similarities from 0 to 1, best first, and of equals the newest first."""
        similarity = (_vectors(_counts([turns]), self.idf) @ self.index).toarray()[0]
        best = np.argsort(similarity, kind="stable")[::-1][:NEIGHBOURS]
        return [(self.replies[number], float(similarity[number])) for number in best]


def _counts(consultations: Sequence[Sequence[Turn]]) -> list[sparse.csr_matrix]:
    views = []
    for turns in consultations:
        message, answered = last_message(turns), [turn.text for turn in turns if turn.role == DOCTOR]
        everything = " ".join(turn.text for turn in turns if turn.role == PATIENT)
        stage = "abcd"[min(len(answered), 3)] + "efghijkl"[min(len(message).bit_length(), 7)]
        views.append([message, "".join(answered[-1:]), everything, stage])
    return [_HASHER.transform(fold(text[-LONGEST_VIEW:]) for text in view) for view in zip(*views, strict=True)]


def _vectors(counts: list[sparse.csr_matrix], idf: np.ndarray) -> sparse.csr_matrix:
    for view, rarity, weight in zip(counts, idf, VIEW_WEIGHTS, strict=True):
        view.data = rarity[view.indices]
        normalize(view, copy=False)
        view.data *= weight
    return normalize(sparse.hstack(counts, format="csr", dtype=np.float32))


def _replies(exchanges: Sequence[Exchange]) -> list[Reply]:
    unprompted: dict[str, set[str]] = defaultdict(set)
    prompted = []
    for turns, reply, *_ in exchanges:
        heard = " ".join(fold(turn.text) for turn in turns if turn.role == PATIENT)
        pairs = set(_CONTENT.findall(fold(reply)))
        prompted.append({pair for pair in pairs if pair in heard})
        for pair in pairs - prompted[-1]:
            unprompted[pair].add(turns[0].text)
    replies = []
    for exchange, pairs in zip(exchanges, prompted, strict=True):
        echoes = sorted(pair for pair in pairs if len(unprompted[pair]) < UNPROMPTED)
        parts = [Sentence(text, [pair for pair in echoes if pair in fold(text)]) for text in sentences(exchange.reply)]
        replies.append(Reply(parts, exchange.action))
    return replies
