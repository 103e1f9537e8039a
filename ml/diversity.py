from collections.abc import Sequence


def distinct(texts: Sequence[str], n: int) -> float:
    """Distinct-n: the share of the texts' character n-grams that differ."""
    grams = [text[at : at + n] for text in texts for at in range(len(text) - n + 1)]
    return len(set(grams)) / (len(grams) or 1)
