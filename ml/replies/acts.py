"""What an utterance does. A model gives it one of the labels it was trained on, which map to four actions."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy import sparse
from scipy.special import softmax
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.naive_bayes import ComplementNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from ml import tables
from ml.contract import Progress, Run
from ml.messages import InputError, gettext_noop
from ml.replies.dialogue import ACTIONS, ASK, CHAT, DIAGNOSE, DOCTOR, MEDICATE, ROLES, Turn
from ml.replies.wording import fold, is_question

WEIGHTS, LABELS = "acts.safetensors", "acts.json"
COST, BUCKETS, SHARPNESS = 0.3, 2**19, 3.5
SMOOTHING = 0.1
# Folds are made of runs of utterances, which mostly keeps a consultation together.
FOLDS, FOLD_RUN = 5, 200
MIN_FOR_CONTEXT, CONTEXT_EPOCHS = 2000, 15
_COLUMNS = {"role": ["role", "角色"], "text": ["text", "内容"], "act": ["act", "行为"]}
_COURTESY = re.compile(r"(?:[您你]好|不客气|不用?谢|谢谢|再见|好的|嗯|客气了|(?:祝|感谢|很高兴).{0,20}|\W)+")


def action_of(label: str) -> str:
    """IMCS-21's labels as the paper's four actions. Advice and explanations count as diagnosing."""
    if label in ACTIONS:
        return label
    if label.startswith("Request"):
        return ASK
    return {"Inform-Drug_Recommendation": MEDICATE, "Other": CHAT}.get(label, DIAGNOSE)


def guess_action(reply: str) -> str:
    """For installations that have no labelled utterances."""
    if is_question(reply):
        return ASK
    if len(reply) < 60 and _COURTESY.fullmatch(fold(reply)):
        return CHAT
    return MEDICATE if re.search("药|服用|口服", fold(reply)) else DIAGNOSE


def read_acts(file: Path) -> tuple[list[Turn], list[str]]:
    """Utterances in the order they were said, and their labels."""
    rows = tables.read_columns(file, _COLUMNS, required=_COLUMNS)
    for row in rows:
        if row.values["role"].casefold() not in ROLES or not row.values["act"]:
            raise InputError(gettext_noop("Row %(row)s needs a role (patient or doctor) and an act."), row=row.number)
    turns = [Turn(ROLES[row.values["role"].casefold()], row.values["text"]) for row in rows]
    return turns, [row.values["act"] for row in rows]


class ActModel:
    """A linear SVM scores each utterance. A small network corrects that, from naive Bayes and the utterances before.

    Character n-grams are hashed, so the model holds no wording. `columns` are the buckets seen in training.
    """

    def __init__(self, labels: list[str], arrays: dict[str, np.ndarray]) -> None:
        self.labels, self.arrays = labels, arrays

    @classmethod
    def train(cls, turns: Sequence[Turn], labels: Sequence[str], run: Run) -> ActModel:
        names, targets = np.unique(labels, return_inverse=True)
        if len(names) < 2:
            raise InputError(gettext_noop("The file of acts needs at least two different labels."))
        counts = _counts(turns)
        columns = np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]) >= 2)
        features = counts[:, columns]
        arrays = {"columns": columns, "linear": _fit_linear(features, targets, len(names), run.seed)}
        if len(turns) >= MIN_FOR_CONTEXT and len(names) > 2:
            # The network must see scores as unsure as those of new utterances, so each is scored by the other folds.
            folds = np.arange(len(turns)) // FOLD_RUN % FOLDS
            scores = np.zeros((len(turns), len(names)), np.float32)
            opinions = np.zeros_like(scores)
            for part in range(FOLDS):
                run.report(Progress(gettext_noop("Learning what utterances do"), 0.05 * part / FOLDS))
                learnt, scored = (features[folds != part], targets[folds != part], len(names)), features[folds == part]
                scores[folds == part] = _apply(scored, _fit_linear(*learnt, run.seed))
                opinions[folds == part] = scored @ _fit_bayes(*learnt)
            scale = 2 * opinions.std() or 1
            arrays["bayes"] = _fit_bayes(features, targets, len(names)) / scale
            network = MLPClassifier((96,), alpha=0.01, learning_rate_init=0.002, random_state=run.seed)
            history = _history(scores, opinions / scale, turns)
            for _ in range(CONTEXT_EPOCHS):
                network.partial_fit(history, targets, classes=np.arange(len(names)))
            for name, weights, bias in zip(("hidden", "output"), network.coefs_, network.intercepts_, strict=True):
                arrays[name] = np.vstack([weights, bias])
        return cls(names.tolist(), arrays)

    @classmethod
    def load(cls, folder: Path) -> ActModel | None:
        if not (folder / WEIGHTS).exists():
            return None
        return cls(json.loads((folder / LABELS).read_bytes()), load_file(folder / WEIGHTS))

    def save(self, folder: Path) -> None:
        save_file({name: np.ascontiguousarray(array) for name, array in self.arrays.items()}, folder / WEIGHTS)
        (folder / LABELS).write_text(json.dumps(self.labels))

    def label(self, turns: Sequence[Turn]) -> list[str]:
        """No label depends on a later utterance."""
        features = _counts(turns)[:, self.arrays["columns"]]
        scores = _apply(features, self.arrays["linear"])
        if "hidden" in self.arrays:
            history = _history(scores, features @ self.arrays["bayes"], turns)
            scores = _apply(_apply(history, self.arrays["hidden"]).clip(0), self.arrays["output"])
        return [self.labels[best] for best in scores.argmax(axis=1)]


def _fit_linear(features: sparse.csr_matrix, targets: np.ndarray, labels: int, seed: int) -> np.ndarray:
    """A column for each label, with its bias in the last row."""
    svm = LinearSVC(C=COST, multi_class="crammer_singer", tol=0.3, random_state=seed).fit(features, targets)
    fitted = np.vstack([svm.coef_.T, svm.intercept_])
    weights = np.zeros((len(fitted), labels), np.float32)
    weights[:, svm.classes_] = np.hstack([-fitted, fitted]) if fitted.shape[1] == 1 else fitted
    return weights


def _fit_bayes(features: sparse.csr_matrix, targets: np.ndarray, labels: int) -> np.ndarray:
    """A column for each label. It errs differently from the SVM, which is what the network gains by."""
    bayes = ComplementNB(alpha=SMOOTHING).partial_fit(features, targets, classes=np.arange(labels))
    return (bayes.feature_log_prob_ - bayes.feature_log_prob_.mean(axis=0)).T.astype(np.float32)


def _apply(features: np.ndarray | sparse.csr_matrix, weights: np.ndarray) -> np.ndarray:
    return features @ weights[:-1] + weights[-1]


def _earlier(rows: np.ndarray, back: int) -> np.ndarray:
    return np.concatenate([np.zeros((back, *rows.shape[1:]), rows.dtype), rows])[: len(rows)]


def _history(scores: np.ndarray, opinions: np.ndarray, turns: Sequence[Turn]) -> np.ndarray:
    chances = softmax(scores * SHARPNESS, axis=1)
    doctor = np.array([[turn.role == DOCTOR] for turn in turns])
    answers = doctor != _earlier(doctor, 1)
    previous = _earlier(chances, 1)
    topic = sum(_earlier(chances, back) for back in range(4, 10)) / 3
    lengths = np.log1p([[len(turn.text)] for turn in turns]) / 3
    columns = [scores, chances, previous * answers, previous * ~answers, _earlier(chances, 2), _earlier(chances, 3)]
    return np.hstack([*columns, opinions, topic, doctor, answers, lengths], dtype=np.float32)


def _counts(turns: Sequence[Turn]) -> sparse.csr_matrix:
    """N-grams of the utterance, alone and by its speaker, and those of the utterance before by who said it."""
    texts = [f"^{fold(turn.text)}$" for turn in turns]
    short, long = (
        HashingVectorizer(analyzer="char", ngram_range=sizes, n_features=BUCKETS, binary=True).transform(texts)
        for sizes in ((1, 2), (2, 3))
    )
    doctor = np.array([turn.role == DOCTOR for turn in turns])
    answers = doctor != _earlier(doctor, 1)
    previous = sparse.vstack([sparse.csr_matrix((1, BUCKETS)), short[:-1]], format="csr")
    blocks = [short, 0.7 * long]
    blocks += [sparse.diags(0.7 * rows) @ short for rows in (doctor, ~doctor)]
    blocks += [sparse.diags(0.6 * rows) @ previous for rows in (answers, ~answers)]
    return sparse.hstack(blocks, format="csr")
