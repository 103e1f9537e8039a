"""Places in a text, and cutting a text without cutting inside its brackets."""

import re
from collections.abc import Iterator
from typing import NamedTuple

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
BRACKET = re.compile(r"[(（\[【{〔《)）\]】}〕》]")
_OPENING = "(（[【{〔《"


class Span(NamedTuple):
    """Offsets into the untouched cell, and the term to convert: normally the slice itself."""

    start: int
    end: int
    text: str

    def masked(self, cell: str, masked_cell: str) -> Span:
        """The term without the identifiers that `masked_cell` hides. A denial from elsewhere in the cell stays."""
        written, hidden = cell[self.start : self.end], masked_cell[self.start : self.end]
        if written == hidden:
            return self
        return self._replace(text=self.text.replace(written, hidden) if written in self.text else hidden)


def outside_brackets(separator: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """The matches that no pair of brackets encloses. A bracket without a partner is an ordinary character."""
    matches = separator.finditer(text)
    return _outside(matches, _outermost_pairs(text)[::-1]) if BRACKET.search(text) else matches


def _outside(matches: Iterator[re.Match[str]], pairs: list[tuple[int, int]]) -> Iterator[re.Match[str]]:
    for match in matches:
        while pairs and pairs[-1][1] <= match.start():
            pairs.pop()
        if not pairs or pairs[-1][0] >= match.start():
            yield match


def _outermost_pairs(text: str) -> list[tuple[int, int]]:
    opened: list[int] = []
    pairs: list[tuple[int, int]] = []
    for bracket in BRACKET.finditer(text):
        if bracket[0] in _OPENING:
            opened.append(bracket.start())
        elif opened:
            start = opened.pop()
            while pairs and pairs[-1][0] > start:
                pairs.pop()
            pairs.append((start, bracket.end()))
    return pairs
