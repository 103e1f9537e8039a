"""Keys that make wordings comparable. They are for matching and search only: never store or show one as the text."""

import re
import unicodedata
from functools import cache

from opencc import OpenCC

# NFKC would turn 10⁹/L into 109/L, and 1½ into 11⁄2.
_FOLDABLE = re.compile("[^²³¹¼-¾\u2070-\u209f\u2150-\u215f]+")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b-\u200f\u202a-\u202e\u2060\ufe00-\ufe0f\ufeff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SPACE_OUTSIDE_NUMBERS = re.compile(r"(?<!\d) | (?!\d)")
_SAME_MARKS = str.maketrans("【】〔〕−–—―‐〜", "[][]-----~")
_EDGE_MARKS = ",;:!、。·•\"'“”‘’「」『』《》"

# Readings that a general dictionary gets wrong in clinical wording.
_PHRASE_READINGS = {
    "恶寒": "wu han",
    "恶风": "wu feng",
    "恶热": "wu re",
    "恶食": "wu shi",
    "恶心": "e xin",
    "生长": "sheng zhang",
    "脉数": "mai shuo",
    "细数": "xi shuo",
    "滑数": "hua shuo",
    "弦数": "xian shuo",
    "浮数": "fu shuo",
    "沉数": "chen shuo",
    "洪数": "hong shuo",
    "频数": "pin shuo",
    "数脉": "shuo mai",
    "还纳": "huan na",
    "咯血": "ka xie",
    "咯痰": "ka tan",
    "栓塞": "shuan se",
    "阻塞": "zu se",
    "闭塞": "bi se",
    "梗塞": "geng se",
    "人参": "ren shen",
    "白术": "bai zhu",
    "苍术": "cang zhu",
}
_CHARACTER_READINGS = {"长": "chang", "调": "tiao", "薄": "bo", "差": "cha", "便": "bian", "㿠": "huang"}


def match_key(text: str) -> str:
    """The same for wordings that differ only in width, script, case, spacing or surrounding punctuation.

    Marks that carry meaning (+, -, <, >, ?, superscripts, a leading decimal point) stay.
    """
    text = _SURROGATE.sub("\ufffd", _INVISIBLE.sub("", text))
    text = _FOLDABLE.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text).casefold()
    text = _SPACE_OUTSIDE_NUMBERS.sub("", " ".join(text.split()))
    text = _simplifier().convert(text).translate(_SAME_MARKS)
    return text.lstrip(_EDGE_MARKS + " ").rstrip(_EDGE_MARKS + ". ")


def pinyin_keys(text: str) -> tuple[str, str]:
    """Toneless pinyin and its initials, as typed into a search box: 便溏 gives ("biantang", "bt")."""
    parts = [part for part in syllables(match_key(text)) if part.isalnum()]
    return "".join(parts), "".join(part[0] for part in parts)


def syllables(key: str) -> list[str]:
    """One item per character: its toneless reading, or the character itself if it has none."""
    from pypinyin import lazy_pinyin  # its dictionaries take a while to load

    readings = lazy_pinyin(key, errors=list)
    readings = [_CHARACTER_READINGS.get(char, reading) for char, reading in zip(key, readings, strict=True)]
    for start in range(len(key) - 1):
        if phrase := _PHRASE_READINGS.get(key[start : start + 2]):
            readings[start : start + 2] = phrase.split()
    return readings


@cache
def _simplifier() -> OpenCC:
    return OpenCC("t2s")
