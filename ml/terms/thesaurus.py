"""Plain wording: a key with everyday and classical variants replaced by one form, so that 肚子疼 reads as 腹痛."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path


def plain(key: str) -> str:
    pattern, replacements = _thesaurus()
    return pattern.sub(lambda found: replacements[found[0]], key) or key


@cache
def _thesaurus() -> tuple[re.Pattern[str], dict[str, str]]:
    replacements: dict[str, str] = {}
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            first, *others = line.split()
            replacements |= dict.fromkeys(others, "") if first == "-" else dict.fromkeys([first, *others], first)
    return _longest_of(replacements), replacements


def _longest_of(words: Iterable[str]) -> re.Pattern[str]:
    """Branching on the first character is several times as fast as one flat list of alternatives."""
    endings = defaultdict(list)
    for word in sorted(words, key=len, reverse=True):
        endings[word[0]].append(re.escape(word[1:]))
    return re.compile("|".join(f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in endings.items()))
