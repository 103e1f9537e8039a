"""How hard a passage is to read."""

import re

from ml.simplify.glossary import Glossary
from ml.simplify.sentences import HAN, is_chinese, split

_WORD = re.compile(rf"[{HAN}]|[^\W_{HAN}]+(?:['’.][^\W_{HAN}]+)*")


def sentence_length(text: str) -> float:
    """In words, or for Chinese in characters."""
    return len(_WORD.findall(text)) / max(len(split(text)), 1)


def grade(text: str) -> float | None:
    """The Flesch-Kincaid school grade, which exists only for English."""
    words = _WORD.findall(text.lower())
    if not words or is_chinese(text):
        return None
    return max(0.39 * sentence_length(text) + 11.8 * sum(map(_syllables, words)) / len(words) - 15.59, 0)


def unexplained_terms(text: str, glossary: Glossary) -> int:
    """How many of the glossary's terms the text uses without their plain words."""
    mentions = (mention for sentence in split(text) for mention in glossary.find(sentence.text))
    return sum(entry.plain not in text for entry in {mention.entries[0] for mention in mentions})


def _syllables(word: str) -> int:
    sounded = re.sub(r"(?<=[^aeiouyl])e$|(?<=[aeiouy]l)e$|(?<=[^aeiouytd])ed$|(?<=[^aeiouyscgxzhl])es$", "", word)
    return max(len(re.findall("[aeiouy]+", sounded)), 1)
