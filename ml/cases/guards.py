"""What is checked in a synthetic text, whether a model or a person wrote it. Each check returns its reasons."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ml.cases.contradictions import contradictions
from ml.cases.corpus import MAX_CHARACTERS, tidy
from ml.cases.fingerprints import Fingerprints
from ml.identifiers import find_identifiers, mask
from ml.messages import InputError, gettext_noop

MIN_CHARACTERS = 30
SENTENCE_ENDS = "。！？!?…"

COPIED = gettext_noop("The text shares 20 consecutive characters with a real record.")
NEAR_COPY = gettext_noop("The text is a near copy of a real record.")
IDENTIFIER = gettext_noop("The text holds something that could identify a person.")
LOOP = gettext_noop("The text repeats itself.")
CUT_OFF = gettext_noop("The text stops in the middle of a sentence.")
SHORT = gettext_noop("The text is shorter than 30 characters.")

_STUTTER = re.compile(r"([^\W\d])\1{4}|([^\W\d].{1,11}?)\2\2")
_DANGLING = re.compile(r"(?:[，,、：:；;]|但是|而且|因为|以及|或者|然后)\W*$")
# No phrase of so many characters may come this often.
_REPEATS = {6: 4, 16: 2}


@dataclass(frozen=True)
class Verdict:
    """A text with `leaks` must not leave; one with `flaws` is drawn again; `contradictions` are for a person."""

    leaks: list[str]
    flaws: list[str]
    contradictions: list[str]

    @property
    def reasons(self) -> list[str]:
        return self.leaks + self.flaws + self.contradictions


class Guard:
    def __init__(self, fingerprints: Fingerprints) -> None:
        self.fingerprints = fingerprints

    @classmethod
    def of(cls, real_texts: Iterable[str]) -> Guard:
        """Build it once for many checks. The generator learns from cleaned texts, so those count as real too."""
        return cls(Fingerprints.of(form for text in real_texts for form in (text, mask(tidy(text)))))

    def check(self, text: str) -> Verdict:
        if len(text) > MAX_CHARACTERS:
            raise InputError(gettext_noop("A description may have %(limit)s characters at most."), limit=MAX_CHARACTERS)
        return Verdict(self.leaks(text), flaws(text), contradictions(text))

    def leaks(self, text: str) -> list[str]:
        likeness = self.fingerprints.compare(text)
        found = {COPIED: likeness.copied, NEAR_COPY: likeness.near_copy, IDENTIFIER: bool(find_identifiers(text))}
        return [reason for reason, applies in found.items() if applies]


def flaws(text: str) -> list[str]:
    text = text.strip()
    found = {LOOP: _loops(text), CUT_OFF: _cut_off(text), SHORT: len(text) < MIN_CHARACTERS}
    return [reason for reason, applies in found.items() if applies]


def _loops(text: str) -> bool:
    return bool(_STUTTER.search(text)) or any(
        max(Counter(text[at : at + size] for at in range(len(text) - size + 1)).values(), default=0) >= times
        for size, times in _REPEATS.items()
    )


def _cut_off(text: str) -> bool:
    unclosed = sum(map(text.count, "（(“")) > sum(map(text.count, "）)”"))
    return unclosed or not text.rstrip("”）)").endswith((*SENTENCE_ENDS, ".")) or bool(_DANGLING.search(text[-8:]))
