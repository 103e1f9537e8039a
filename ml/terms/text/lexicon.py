"""Looking a vocabulary's wordings up in running text."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from ml.terms.keys import match_key


def fold(text: str) -> str:
    """The text in simplified, half-width, lower-case characters, one for one, so that offsets hold."""
    return "".join(map(_fold_character, text))


@lru_cache(maxsize=32768)
def _fold_character(character: str) -> str:
    key = match_key(character) if character.isalnum() else character
    return key if len(key) == 1 else character


class Lexicon:
    """A set of folded wordings."""

    def __init__(self, wordings: Iterable[str]) -> None:
        self._wordings = {fold(wording.strip()) for wording in wordings}
        lengths = defaultdict(set)
        for wording in self._wordings:
            if len(wording) > 1:
                lengths[wording[:2]].add(len(wording))
        self._lengths = {opening: sorted(found, reverse=True) for opening, found in lengths.items()}

    def __contains__(self, wording: object) -> bool:
        return wording in self._wordings

    def longest_end(self, text: str, start: int) -> int:
        """Where the longest wording at `start` ends, or 0. Single characters are too ambiguous to count."""
        for length in self._lengths.get(text[start : start + 2], ()):
            if start + length <= len(text) and text[start : start + length] in self._wordings:
                return start + length
        return 0
