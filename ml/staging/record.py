"""A record cut into statements, and whether each thing in it is affirmed, suspected or denied.

Every step keeps the length of the text, so that offsets hold in the original.
"""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ml.staging.wording import BODY_PART, is_chinese, pattern

# Far above any real statement. It keeps the time to read text without punctuation linear.
LONGEST_STATEMENT = 600

_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("\u3000\xa0\t\r–—−", "    ---")
_FULL_WIDTH = re.compile(f"[{''.join(map(chr, _HALF_WIDTH))}]+")

_SENTENCE_END = re.compile(
    r"[。;!?\n]|\.(?=\s+(?:[^a-z\s]|no\b)|[A-Z][a-z]|[一-鿿])|(?<=[一-鿿])\.|[a-z](?=[A-Z][a-z -]{3,24}:)"
)
# Printed English reports wrap in mid-sentence, and put a value on the line after its label.
_WRAP = re.compile(
    r"\n(?:(?= *[a-z])|(?![^\n:]{1,40}:)(?= *[A-Za-z0-9(])"
    r"(?:(?<=[,:]\n)|(?<=[,:] \n)|(?<=[ -~]{45}[A-Za-z0-9 ]\n)(?<!\. \n)(?! *(?:\w{1,2}[.)]\s|No\b))))"
)
_ENGLISH_TURN = pattern(
    r" (?=but\b|however|whereas|while\b|although|without\b|with no\b|and (?:no|there)\b|- ?[a-z]{2})",
    r",(?= *(?:no|and the|the|with|there)\b)",
)
_CHINESE_TURN = pattern(
    r"(?<=,)|(?=但)|(?<=[一-鿿m)]) +(?=[一-鿿]{2})|(?<=[^,:(、\s]{4}[移大犯膜节]) *(?=[未无][^,]{0,8}(?:肺"
    r"|淋巴|胸|纵|远处|骨|脑|肝))"
)
_THE_LARGEST = pattern(" *(?:其中)?[较最]?大[者的]")
_CONCLUSION = pattern(", (?=suspic|suspect|suggest|consistent|compatible|concerning|likely|possibl|probabl|considered)")
_ALL_OF_THESE = pattern("^ *(?:以上|上述)?[均都]考虑|^ *考虑均")

_DOUBT = (
    "不能?(?:完全)?(?:除外|排除)|未能?(?:除外|排除)|(?:难以|无法)(?:除外|排除)|待排除?|待除外",
    r"(?:cannot|can ?not|can't|could not|not) (?:be )?(?:\w+ly )?(?:rul\w+ out|exclud\w+)",
)
_NOT_A_DENIAL = pattern(
    *_DOUBT,
    "无(?:痛|法|力|明显诱因|诱因|创|论|症状|明显变化|变化)|未(?:分化|治|予)|不[规均清光适张全久]",
    r"no (?:significant |interval )?change|not only|not otherwise|without (?:iv )?contrast|\bno\. ?\d",
)
_DENIAL = pattern(
    "[未无]|没有|否认|排除|除外|不(?:伴|考虑|支持|符合|是|存在|累及|侵|像)",
    words=r"no\b|not\b|without|negative|free of|absence|denie[sd]|neither|nor\b|none\b|never|ruled out|spar(?:es|ing)",
)
_DENIAL_AFTER = pattern(
    r"^[^,]{0,14}?(?:阴性|\( ?- ?\)|未见(?:明[显确])?(?:异常|$|[,)])|已排除|可排除|可能性?[较很]?[小低]"
    r"|可能性?不大|证据不足|不明显|不考虑)",
    r"^[^,:]{0,6}: *(?:[无否]|未|-(?:$|[ ,]))",
    r"^[^:,]{0,60}?\b(?:absent|unlikely|cannot be (?:seen|identified|confirmed|pointed)|(?:is|are|was"
    r"|were) (?:negative|not|excluded|ruled out)|not (?:identified|seen"
    r"|present|observed|detected|found|evident|noted|demonstrated|applicable|specified|appreciated))",
    r"^[^:]{0,45}:[ .\[]*(?:number[^:]*: *)?(?:no\b|not\b|none|absent|neg|n/?a\b|uninvolved|free|unknown"
    r"|cannot|indeterminate|p?[mn][x0o]\b"
    r"|0\b|q?yes\W+q?no|$)",
)
_HEDGE = pattern(
    *_DOUBT,
    r"可能|疑|考虑|倾向|待定|待查|似|或为|\?",
    words=r"suspect|suspici|possib|probabl|likely|may\b|might|could|suggest|concern|worrisome|questionable|equivocal"
    r"|differential|indeterminate|indefinite|favou?r|presum",
)


def half_width(text: str) -> str:
    return _FULL_WIDTH.sub(lambda match: match[0].translate(_HALF_WIDTH), text)


def lower(text: str) -> str:
    # The one letter that becomes two.
    return text.replace("İ", "I").lower()


@dataclass(frozen=True)
class Finding:
    """A piece of evidence: `value` is a category such as T2a, or a stage group."""

    value: str
    start: int
    end: int
    suspected: bool = False

    @property
    def category(self) -> str:
        return self.value[0] if self.value[0] in "TNM" else "stage"


@dataclass(frozen=True)
class Statement:
    """What a sentence says about one thing. `sentence` is the offset at which that sentence starts."""

    text: str
    start: int
    sentence: int

    @cached_property
    def chinese(self) -> bool:
        return is_chinese(self.text)

    @cached_property
    def hedged(self) -> bool:
        return bool(_HEDGE.search(self.text))

    @cached_property
    def _plain(self) -> str:
        return _NOT_A_DENIAL.sub(lambda match: "_" * len(match[0]), self.text)

    def clause(self, position: int) -> tuple[int, int]:
        """How far a denial reaches. English lists run across commas; Chinese lists use 、 instead."""
        if not self.chinese:
            return max((turn.end() for turn in _CONCLUSION.finditer(self.text, 0, position)), default=0), len(self.text)
        end = self.text.find(",", position)
        return self.text.rfind(",", 0, position) + 1, end if end >= 0 else len(self.text)

    def denies(self, match: re.Match[str]) -> bool:
        start, end = self.clause(match.start())
        rest_of_word = self._plain[match.end() : end].lstrip(string.ascii_lowercase)
        return bool(_DENIAL.search(self._plain, start, match.end()) or _DENIAL_AFTER.search(rest_of_word))

    def affirmed(self, wording: re.Pattern[str]) -> re.Match[str] | None:
        match = wording.search(self.text)
        while match and self.denies(match):
            match = wording.search(self.text, match.end())
        return match

    def finding(self, value: str, *, suspected: bool = False, span: tuple[int, int] | None = None) -> Finding:
        start, end = span or (0, len(self.text))
        words = self.text[start:end]
        start += len(words) - len(words.lstrip(" ,、-)"))
        end -= len(words) - len(words.rstrip(" ,.。;"))
        return Finding(value, self.start + start, self.start + max(start, end), suspected)


def unwrapped(text: str) -> str:
    return text if is_chinese(text) else _WRAP.sub(" ", text)


def sentences(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]:
        while end - start > LONGEST_STATEMENT:
            limit = start + LONGEST_STATEMENT
            cut = max(text.rfind(mark, limit - 200, limit) for mark in ",、 ") + 1 or limit
            yield start, cut
            start = cut
        if end > start:
            yield start, end
        start = end


def statements(text: str, sentence_spans: list[tuple[int, int]]) -> list[Statement]:
    found: list[Statement] = []
    for start, end in sentence_spans:
        sentence = text[start:end].rstrip("。;.\n ")
        cuts = _chinese_cuts(sentence) if is_chinese(sentence) else _cuts(_ENGLISH_TURN, sentence)
        pieces = zip(cuts, [*cuts[1:], len(sentence)], strict=True)
        found += (Statement(sentence[a:b], start + a, start) for a, b in pieces if sentence[a:b].strip())
    return found


def _cuts(turn: re.Pattern[str], sentence: str) -> list[int]:
    return [0, *[match.end() for match in turn.finditer(sentence)]]


def _chinese_cuts(sentence: str) -> list[int]:
    turns = sorted(set(_cuts(_CHINESE_TURN, sentence)))
    cuts = [0]
    for start, end in zip(turns[1:], [*turns[2:], len(sentence)], strict=False):
        if BODY_PART.search(sentence, start, end) and not _THE_LARGEST.match(sentence, start):
            cuts.append(start)
        elif _ALL_OF_THESE.search(sentence[start:end]) and len(cuts) > 1:
            cuts.pop()
    return cuts
