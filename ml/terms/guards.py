"""Checks that a standard term does not change what a wording says, whichever method proposed it.

A doubt keeps an answer from passing unflagged. A reversal (无发热 as 发热, 左 as 右) keeps the term out of the answer.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ml.messages import gettext_noop
from ml.terms.keys import match_key
from ml.terms.thesaurus import plain

NEGATION = gettext_noop("The wording and the term differ in a negation, such as 无 or 不.")
SIDE = gettext_noop("The wording and the term differ in left and right.")
POLARITY = gettext_noop("The wording and the term have opposite words, such as high and low, or cold and heat.")
NUMBER = gettext_noop("The wording and the term have different numbers, grades or types.")
REVERSED = gettext_noop("The closest term says the opposite of the wording, so it was not used.")

_BEFORE = re.compile(
    r"(?:否认|排除|[不无没未非])(?:有|是|见|及|伴|再|太|会|怎么|明显|诉|闻及|触及|出现|发现)*|(?<![a-z])(?:not?|non|without|denies)"
)
_AFTER = re.compile(
    r"[(:]?(?:消失|已退|退了?$|已止|已愈|好$|(?<!不)正常|如常|阴性|\(-\)|(?<=[^\d\-+])-$|[无否]$|没有$|未见$|未及$)\)?"
)
_CLAUSE_END = re.compile(r"[,;。.()\[\]]|但|伴")
# These say "not" in other words, so 无力 may become 乏力 and 不能眠 may become 入睡难.
_LACK = frozenset("失乏少差欠难减厌障秘闭塞阻虚缺迟衰困呆废低")
_OPPOSITES = (
    *(
        "左右",
        "上下",
        "内外",
        "前后",
        "高低",
        "高减",
        "增减",
        "升降",
        "亢减",
        "多少",
        "多减",
        "增少",
        "大小",
        "长短",
        "快慢",
    ),
    *(
        "急慢",
        "速缓",
        "良恶",
        "寒热",
        "阴阳",
        "虚实",
        "表里",
        "浮沉",
        "迟数",
        "厚薄",
        "动静",
        "单双",
        "轻重",
        "远近",
        "早晚",
    ),
    *("喜恶", "喜拒", "开闭", "干稀", "秘泻", "+-", "<>", "↑↓"),
)
_OPPOSED = {
    char: "".join(pair.replace(char, "") for pair in _OPPOSITES if char in pair) for char in "".join(_OPPOSITES)
}
_GRADE = re.compile(r"(\d+|(?<![a-z])[iv]+|[一二三四五])(?=[a-c]?[型级度期])")
_NUMERALS = {
    numeral: str(value)
    for numerals in ("一二三四五", ("i", "ii", "iii", "iv", "v"))
    for value, numeral in enumerate(numerals, 1)
}


@dataclass(frozen=True)
class _Reading:
    """`denied` holds what each negation applies to, and `stated` the text outside them."""

    text: str
    denied: tuple[str, ...]
    stated: str
    without_negations: str
    sides: frozenset[str]
    grades: frozenset[str]


def doubts(text: str, terms: Sequence[str], wordings: Sequence[str] = ()) -> list[str]:
    """Reasons why a person must look before `text` becomes `terms`. `wordings` are known to mean those terms."""
    said, answers = _read(text), [_read(term) for term in terms]
    if not answers:
        return []
    denied = [scope for answer in answers for scope in answer.denied]
    same_things_denied = _heads(said.denied) == _heads(denied) or any(
        _heads(said.denied) == _heads(_read(wording).denied) for wording in wordings
    )
    grades = frozenset().union(*(answer.grades for answer in answers))
    checks = {
        NEGATION: len(said.denied) != len(denied) or not same_things_denied,
        SIDE: any(answer.sides - said.sides for answer in answers),
        POLARITY: any(_opposed(said.text, answer.text) or _swapped(said.text, answer.text) for answer in answers),
        NUMBER: bool(said.grades and grades - said.grades),
    }
    return [reason for reason, applies in checks.items() if applies]


def reverses(text: str, term: str, wording: str = "") -> bool:
    """Whether `term`, which `wording` is known to mean, says the opposite of `text`."""
    said, answer = _read(text), _read(term)
    if said.sides and answer.sides and not said.sides & answer.sides:
        return True
    if said.denied and wording and _denies_wording(said, _read(wording)):
        return True
    return _denies(said, answer) or _denies(answer, said) or _swapped(said.text, answer.text)


@lru_cache(maxsize=20_000)
def _read(text: str) -> _Reading:
    text = plain(match_key(text).replace("左右", ""))
    denied, stated = [], []
    for clause in _clauses(text):
        if (after := _AFTER.search(clause)) and after.start():
            denied.append(clause[: after.start()])
            clause = clause[after.end() :]
        outside, *scopes = _BEFORE.split(clause)
        denied += scopes
        stated.append(outside)
    return _Reading(
        text,
        tuple(denied),
        ",".join(stated),
        _BEFORE.sub("", _AFTER.sub("", text), count=1),
        frozenset("左右").intersection(text),
        frozenset(_NUMERALS.get(grade, grade) for grade in _GRADE.findall(text)),
    )


def _clauses(text: str) -> list[str]:
    marks_joined = re.sub(r"\((-|无|阴性|正常)\)", "阴性", text)
    return _CLAUSE_END.split(re.sub("(?<=[不无未])伴", "", marks_joined))


def _heads(scopes: Sequence[str]) -> set[str]:
    return {scope[:1] for scope in scopes}


def _denies(one: _Reading, other: _Reading) -> bool:
    """Whether `one` denies something that `other` states."""
    lacks = _LACK.intersection(other.text.replace("低热", "热")) - set(one.text)
    if not one.denied or lacks:
        return False
    if len(other.denied) < len(one.denied) and one.without_negations == other.text:
        return True
    for scope in one.denied:
        contested = set(scope).intersection(other.stated).difference(one.stated, *other.denied)
        if contested and 2 * len(contested) >= min(len(set(scope)), len(set(other.stated))):
            return len(other.denied) < len(one.denied) or not _heads(one.denied) & _heads(other.denied)
    return False


def _denies_wording(said: _Reading, wording: _Reading) -> bool:
    """没有纳差 reverses whatever 纳差 means, however the term itself is worded."""
    return said.without_negations == wording.text and len(wording.text) > 1


def _opposed(one: str, other: str) -> bool:
    return any(
        opposite in other and opposite not in one
        for char in _OPPOSED.keys() & set(one).difference(other)
        for opposite in _OPPOSED[char]
    )


def _swapped(one: str, other: str) -> bool:
    """Whether opposite words stand in the same place: 阴虚 and 阳虚, or 血压高 and 低血压."""
    for place, char in enumerate(one):
        for opposite in _OPPOSED.get(char, ""):
            if opposite not in other:
                continue
            if char not in other and set(one.replace(char, opposite)) == set(other) and opposite not in one:
                return True
            for pair in (one[max(place - 1, 0) : place + 1], one[place : place + 2]):
                flipped = pair.replace(char, opposite)
                if len(pair) == 2 and flipped in other and flipped not in one and pair not in other:
                    return True
    return False
