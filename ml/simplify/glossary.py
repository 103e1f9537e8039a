"""Explaining jargon and abbreviations where they stand."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ml.simplify.sentences import is_chinese
from ml.simplify.wording import replace_spans
from ml.tables import read_columns

STARTER = Path(__file__).with_name("glossary.tsv")
COLUMNS = {
    "term": ("term", "术语", "缩写", "abbreviation"),
    "plain": ("plain", "解释", "通俗说法", "含义", "explanation", "meaning", "definition"),
    "replaces": ("replaces", "替换"),
}
YES = ("yes", "y", "true", "1", "是")
_JOINED = re.compile(r"[A-Za-z0-9_/-]")
_STARTS = re.compile(r"(?<![A-Za-z_-])[A-Za-z]|(?<![A-Za-z0-9_-])[0-9]|[^\x00-\x7f]")
_DEFINED = re.compile(r"[(（\[]([A-Za-z][A-Za-z0-9-]{1,11}?)s?[)）\];,]")


class Entry(NamedTuple):
    """`plain` takes the term's place if `replaces`, else follows it in brackets. It serves sentences of its language.

    A term with several entries in one language is ambiguous.
    """

    term: str
    plain: str
    replaces: bool = False


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    entries: list[Entry]

    @property
    def meaning(self) -> Entry | None:
        return self.entries[0] if len(self.entries) == 1 else None


class Glossary:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._entries: dict[tuple[bool, str], list[Entry]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for entry in dict.fromkeys(entries):
            self._entries[is_chinese(entry.plain), entry.term.lower()].append(entry)
            self._lengths[entry.term[:2].lower()].add(len(entry.term))

    def entries_for(self, sentences: Sequence[str]) -> list[Entry]:
        """The entries that a passage uses. An abbreviation that the passage itself spells out is left to it."""
        defined = {name for sentence in sentences for name in _DEFINED.findall(sentence) if _is_abbreviation(name)}
        found = (entry for sentence in sentences for mention in self.find(sentence) for entry in mention.entries)
        return [entry for entry in dict.fromkeys(found) if entry.term not in defined]

    def meanings(self, term: str, chinese: bool) -> list[Entry]:
        entries = self._entries.get((chinese, term.lower()), ())
        return [entry for entry in entries if entry.term == term or not _is_abbreviation(entry.term)]

    def find(self, sentence: str) -> Iterator[Mention]:
        """From left to right, the longest term at each place."""
        chinese, position = is_chinese(sentence), 0
        for start in (found.start() for found in _STARTS.finditer(sentence)):
            if start < position:
                continue
            lengths = {n for width in (1, 2) for n in self._lengths.get(sentence[start : start + width].lower(), ())}
            for end in sorted((start + n for n in lengths if start + n <= len(sentence)), reverse=True):
                if mention := self._mention(sentence, start, end, chinese):
                    yield mention
                    position = mention.end
                    break

    def explain(self, sentence: str, explained: set[Entry], *, replace: bool) -> str:
        """A term in `explained` gets no brackets again, and those that get them here are added to it."""
        brackets = "{}（{}）" if is_chinese(sentence) else "{} ({})"
        changes = []
        for mention in self.find(sentence):
            if not (entry := mention.meaning):
                continue
            term, after = sentence[mention.start : mention.end], sentence[mention.end : mention.end + 2].lstrip()
            if replace and entry.replaces and len(term) == len(entry.term):
                changes.append((mention.start, mention.end, entry.plain))
            elif entry not in explained and not after.startswith(("(", "（")) and entry.plain not in sentence:
                explained.add(entry)
                changes.append((mention.start, mention.end, brackets.format(term, entry.plain)))
        return replace_spans(sentence, changes)

    def levelled(self, sentence: str) -> str:
        """One wording for a sentence with or without the glossary's help, so that the two have the same facts."""
        changes, position = [], 0
        for mention in self.find(sentence):
            if (entry := mention.meaning) and mention.start >= position:
                position = mention.end
                for explanation in (f" ({entry.plain})", f"（{entry.plain}）"):
                    position += len(explanation) * sentence.startswith(explanation, position)
                term = sentence[mention.start : mention.end]
                changes.append((mention.start, position, entry.plain if entry.replaces else term))
        return replace_spans(sentence, changes)

    def _mention(self, sentence: str, start: int, end: int, chinese: bool) -> Mention | None:
        written = sentence[start:end]
        entries = self.meanings(written, chinese)
        if not entries or not written.isascii():
            return Mention(start, end, entries) if entries else None
        # "A bid" is no dosing abbreviation.
        if len(written) <= 3 and written.islower() and sentence.endswith((" a ", " the ", " to "), 0, start):
            return None
        end += sentence.startswith("s", end) and len(written) > 2
        return None if _JOINED.match(sentence, end) else Mention(start, end, entries)


def read_entries(file: Path) -> dict[int, Entry]:
    """By row number."""
    rows = read_columns(file, COLUMNS, required=("term", "plain"))
    return {
        row.number: Entry(row.values["term"], row.values["plain"], row.values["replaces"].lower() in YES)
        for row in rows
    }


@cache
def starter() -> Glossary:
    return Glossary(read_entries(STARTER).values())


def _is_abbreviation(term: str) -> bool:
    """Then its case matters: ALL is a leukaemia, and all is not."""
    return sum(map(str.isupper, term)) > 1
