"""Scores of generated text that several capabilities report."""

from collections.abc import Sequence

from rapidfuzz.distance import LCSseq


def distinct(texts: Sequence[str], n: int) -> float:
    """Distinct-n: the share of the texts' character n-grams that differ."""
    grams = [text[at : at + n] for text in texts for at in range(len(text) - n + 1)]
    return len(set(grams)) / (len(grams) or 1)


def rouge_l(text: Sequence[str], reference: Sequence[str]) -> float:
    """F1 of the longest common subsequence, of characters or of words."""
    return 2 * LCSseq.similarity(text, reference) / (len(text) + len(reference) or 1)
