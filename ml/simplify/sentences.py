"""Cutting a passage into sentences and putting it together again, in English and Chinese."""

import re
from dataclasses import dataclass

HAN = "\u3400-\u9fff"
_HAS_HAN = re.compile(f"[{HAN}]")
_END = re.compile(
    r"[。！？]++[”’」）)]*+"
    rf"|(?<![.!?])[.!?]++[\"'”’)\]]*+(?=\s++[\"'“‘(\[]?[A-Z0-9*{HAN}])"
    # A line that goes on in lower case was only wrapped.
    r"|\n(?![a-z][a-z ])|(?<=[.!?:\n])\n"
)
_ABBREVIATED = re.compile(
    r"(?:(?<![\w°℃])[A-Z]|[:;：；] ?[0-9]"
    r"|\b(?:Dr|Mrs?|Ms|Prof|St|vs|Figs?|No|approx|al|cf|ca|e\.g|i\.e|U\.S|[btq]\.i\.d|p\.o|i\.v))\.$"
)
_LETTERED_THING = re.compile(r"(?i:vitamin|hepatitis|group|type|influenza) [A-Z]\.$")
_LEAD = re.compile(
    r"\s*+(?:[-•·–] |[•·]|[0-9]{1,2}(?:[.)](?![0-9])|、)|[(（][0-9]{1,2}[)）]|[一二三四五六七八九十]、)?[ \t]*+"
)
_STARS = re.compile(r"\*+")


@dataclass(frozen=True)
class Sentence:
    """`before` is the layout ahead of the sentence: spaces, line breaks and a list's marker."""

    before: str
    text: str


def is_chinese(text: str) -> bool:
    return bool(_HAS_HAN.search(text))


def split(passage: str) -> list[Sentence]:
    """The sentences, which with their layout add up to the passage less its trailing space."""
    passage = passage.rstrip()
    sentences, start = [], 0
    body = _lead_end(passage, 0)
    for end in [*(found.end() for found in _END.finditer(passage)), len(passage)]:
        tail = passage[max(end - 12, 0) : end]
        if end <= body or (end < len(passage) and _ABBREVIATED.search(tail) and not _LETTERED_THING.search(tail)):
            continue
        if text := passage[body:end].rstrip():
            sentences.append(Sentence(passage[start:body], text))
            start = body + len(text)
            body = _lead_end(passage, start)
    return sentences


def unmask(original: str, masked: str, rewritten: str) -> str | None:
    """Put the identifiers of `original` back into a rewriting of its masked form. None if they do not pair up."""
    hidden = [original[slice(*run.span())] for run in _STARS.finditer(masked)]
    if len(hidden) != len(_STARS.findall(rewritten)):
        return None
    identifiers = iter(hidden)
    return _STARS.sub(lambda run: next(identifiers), rewritten)


def _lead_end(passage: str, start: int) -> int:
    """A marker with nothing after it is a sentence, not layout."""
    lead = _LEAD.match(passage, start)
    if lead and lead.end() < len(passage) and not passage[lead.end()].isspace():
        return lead.end()
    return re.compile(r"\s*").match(passage, start).end()  # type: ignore[union-attr]
