import numpy as np
import pytest

from ml.contract import Run
from ml.staging import skip_gram
from ml.staging.words import UNKNOWN


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr(skip_gram, "STEPS", 100)


def test_words_that_keep_the_same_company_are_alike(tmp_path):
    chance = np.random.default_rng(0)
    records = [chance.integers(first, first + 20, size=30) for first in [1, 21] * 100]
    vectors = skip_gram.word_vectors(records, 42, Run("cnnsad", tmp_path))
    likeness = vectors[1:41] @ vectors[1:41].T
    assert min(likeness[:20, :20].min(), likeness[20:, 20:].min()) > likeness[:20, 20:].max()
    assert not vectors[[UNKNOWN, 41]].any()
    assert np.array_equal(vectors, skip_gram.word_vectors(records, 42, Run("cnnsad", tmp_path / "again")))


def test_records_with_no_known_word(tmp_path):
    records = [np.array([UNKNOWN] * length, dtype=np.int64) for length in (0, 3)]
    assert not skip_gram.word_vectors(records, 1, Run("cnnsad", tmp_path)).any()
