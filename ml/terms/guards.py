"""Checks that a standard term does not change what a wording says, whichever method proposed it.

A doubt keeps an answer from passing unflagged. A reversal (无发热 as 发热, 左 as 右) keeps the term out of the answer.
Both compare plain wording, in which set phrases such as 无力 and 不足 are no longer negations.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ml.messages import gettext_noop
from ml.terms.keys import match_key
from ml.terms.thesaurus import plain

NEGATION = gettext_noop("The wording and the term differ in a negation, such as 无, 不 or 正常.")
SIDE = gettext_noop("The wording and the term differ in left and right.")
POLARITY = gettext_noop("The wording and the term have opposite words, such as high and low, or cold and heat.")
NUMBER = gettext_noop("The wording and the term have different grades or types.")
REVERSED = gettext_noop("The closest term says the opposite of the wording, so it was not used.")

# Here 左右, 上 and 下 name no place.
_NOT_PLACES = re.compile(r"(?<=[\d度天次周月年℃c])左右|(?<=[镜导助醉视位以])[上下]")
_NEGATOR = re.compile(
    r"(?:否认|排除|[不无没未非])(?:有|是|见|及|伴|再|太|算|会|怎么|什么|诉|闻及|触及|出现|发现)*"
    r"|(?<![a-z])(?:not?|non|without|denies)(?![a-z])"
)
_TRAILING_NEGATOR = re.compile(
    r"(?<=[^不未])[(:]?(?:消失|已退|已止|已愈|(?:(?<!难)退|[无否]|没有?|未见|未及)(?=\)|$))\)?"
)
# 纳可 and 大便正常 deny every complaint about their subject.
_NORMAL = re.compile(
    r"(?<=[^失欠])[(:]?(?:正常|如常|阴性|(?:[尚还]?可以?|还行|良?好|佳|调|通畅|通利|(?<![\d+-])-)(?=\)|$))\)?"
)
_CLAUSE_END = re.compile(r"[,;。\[\]]|但|(?<![不无未])伴|(?<=[^(]{5})[()](?!$)")
# A negation that is a question or a comparison denies nothing, though a person should still see it.
_NO_DENIAL = re.compile(r"(.)[不没]\1|有无|[不未没](?:超过|到|高于|低于|如|排除)")
# 不全 and 非感染性 say what kind of thing it is. What follows them is not denied.
_SHORT_SCOPE = re.compile(r"[全良适便齐畅稳均规详孕育闭慎]|.{0,4}?[性型]|功能|分化|角化")
_DENIES_A_LIST = re.compile("无|没|未|否认|排除|不伴")
# These say "not" in other words, so 不能眠 may become 入睡难.
_LACK = frozenset("失乏少差欠难减厌障秘闭塞阻虚缺迟衰困呆废低软萎退")
# To deny a function of the body is to state a complaint, whereas to deny a complaint is to reverse it.
_FUNCTIONS = frozenset("爱想思欲能肯愿要得" + "食饮奶睡便尿排拉解消化吸收精神活动" + "通畅好香稳安踏实着下进出来去")
# Swapping one of these for the other in the same place reverses the meaning.
_OPPOSITES = (
    *("上下", "内外", "前后", "高低", "高减", "增减", "升降", "亢减", "多少", "多减", "增少", "快慢", "急慢", "速缓"),
    *("良恶", "寒热", "阴阳", "虚实", "浮沉", "迟数", "厚薄", "喜恶", "喜拒", "亢差", "增差", "+-", "<>", "↑↓"),
)
_LOOSE_OPPOSITES = (
    "左右",
    "大小",
    "长短",
    "表里",
    "动静",
    "单双",
    "轻重",
    "远近",
    "早晚",
    "开闭",
    "干稀",
    "秘泻",
    "秘稀",
)
_GRADE = re.compile(r"(\d+|(?<![a-z])[iv]+|[一二三四五])(?=[a-c]?[型级期])|(?<![a-z\d.])([1-4一二三四]|[iv]+)(?=[度°])")
_NUMERALS = {
    numeral: str(value)
    for numerals in ("一二三四五", ("i", "ii", "iii", "iv", "v"))
    for value, numeral in enumerate(numerals, 1)
}


def _both_ways(pairs: Sequence[str]) -> dict[str, str]:
    return {char: "".join(pair.replace(char, "") for pair in pairs if char in pair) for char in "".join(pairs)}


_STRICTLY_OPPOSED = _both_ways(_OPPOSITES)
_OPPOSED = _both_ways(_OPPOSITES + _LOOSE_OPPOSITES)


class _Reading(NamedTuple):
    """`denied` holds what each negation applies to, `normal` what is called normal, and `stated` the rest."""

    text: str
    denied: tuple[str, ...]
    normal: tuple[str, ...]
    stated: str
    sides: frozenset[str]
    grades: frozenset[str]


def doubts(text: str, terms: Sequence[str]) -> list[str]:
    """Reasons why a person must look before `text` becomes `terms`."""
    said, answers = _read(text), [_read(term) for term in terms]
    if not answers:
        return []
    checks = {
        NEGATION: len(said.normal) != sum(len(a.normal) for a in answers) or not _keeps_negations(said, answers),
        SIDE: any(a.sides - said.sides or (said.sides and "双" in a.text and "双" not in said.text) for a in answers),
        POLARITY: any(_opposed(said.text, a.text) or _swapped(said.text, a.text, _OPPOSED) for a in answers),
        NUMBER: said.grades and any(answer.grades - said.grades for answer in answers),
    }
    return [reason for reason, applies in checks.items() if applies]


def reverses(text: str, term: str, wording: str = "") -> bool:
    """Whether `term`, which `wording` is known to mean, says the opposite of `text`."""
    said, answer = _read(text), _read(term)
    if said.sides and answer.sides and not said.sides & answer.sides:
        return True
    if bool(said.normal) != bool(answer.normal):
        calm, other = (said, answer) if said.normal else (answer, said)
        if any(_contests(subject, set(other.text), calm.stated) for subject in calm.normal):
            return True
    if (said.denied or answer.denied) and not _NO_DENIAL.search(said.text):
        # 没有纳差 reverses whatever 纳差 means, however the term itself is worded.
        if _DENIES_A_LIST.match(said.text) and len(wording) > 1 and _affirmed(said) == _read(wording).text:
            return True
        if _denies(said, answer) or _denies(answer, said):
            return True
    return _swapped(said.text, answer.text, _STRICTLY_OPPOSED)


@lru_cache(maxsize=20_000)
def _read(text: str) -> _Reading:
    text = plain(_NOT_PLACES.sub("", match_key(text)))
    denied, normal, stated = [], [], []
    for clause in _CLAUSE_END.split(text):
        if (found := _NORMAL.search(clause)) and not _NEGATOR.search(clause[: found.start()].replace("不适", "")):
            normal.append(clause[: found.start()])
            clause = clause[found.end() :]
        if trailing := _TRAILING_NEGATOR.search(clause):
            denied.append(clause[: trailing.start()])
            clause = clause[trailing.end() :]
        outside, *stretches = _NEGATOR.split(clause)
        stated.append(outside)
        for stretch in stretches:
            short = _SHORT_SCOPE.match(stretch)
            end = short.end() if short else len(stretch) if _DENIES_A_LIST.search(clause) else 4
            denied.append(stretch[:end])
            stated.append(stretch[end:])
    grades = frozenset(_NUMERALS.get(grade, grade) for found in _GRADE.findall(text) for grade in found if grade)
    return _Reading(text, tuple(denied), tuple(normal), ",".join(stated), frozenset("左右").intersection(text), grades)


def _keeps_negations(said: _Reading, answers: Sequence[_Reading]) -> bool:
    """A term may say in its own words that a function fails: 不想吃 as 食欲不振, or 睡不稳 as 睡眠障碍."""
    denied = [scope for answer in answers for scope in answer.denied]
    if len(said.denied) == len(denied) and _heads(said.denied) == _heads(denied):
        return True
    if len(said.denied) != 1 or len(answers) != 1 or _LACK.intersection(said.text) or _NO_DENIAL.search(said.text):
        return False
    is_negative = len(denied) == 1 or _lacks(answers[0], said)
    return is_negative and bool(said.denied[0]) and _FUNCTIONS.issuperset(said.denied[0])


def _lacks(one: _Reading, other: _Reading) -> bool:
    return bool(_LACK.intersection(one.text.replace("低热", "热")).difference(other.text))


def _affirmed(reading: _Reading) -> str:
    """The text without its first negation."""
    text, found = _TRAILING_NEGATOR.subn("", reading.text, count=1)
    return text if found else _NEGATOR.sub("", text, count=1)


def _heads(scopes: Sequence[str]) -> set[str]:
    return {scope[:1] for scope in scopes}


def _denies(one: _Reading, other: _Reading) -> bool:
    """Whether `one` denies something that `other` states."""
    if not one.denied or _lacks(other, one):
        return False
    if _affirmed(one) == other.text:
        return True
    if len(other.denied) >= len(one.denied) and _heads(one.denied) & _heads(other.denied):
        return False
    return any(_contests(scope, set(other.stated) - {","}, one.stated, *other.denied) for scope in one.denied)


def _contests(scope: str, stated: set[str], *agreed: str) -> bool:
    """Whether `scope` and `stated` are largely about the same thing, apart from what both sides agree on."""
    contested = stated.intersection(scope).difference(*agreed)
    return bool(contested) and 2 * len(contested) >= min(len(set(scope)), len(stated))


def _opposed(one: str, other: str) -> bool:
    return any(
        opposite in other and opposite not in one
        for char in _OPPOSED.keys() & set(one).difference(other)
        for opposite in _OPPOSED[char]
    )


def _swapped(one: str, other: str, opposed: dict[str, str]) -> bool:
    """Whether opposite words stand in the same place: 阴虚 and 阳虚, or 血压高 and 低血压."""
    for char in opposed.keys() & set(one):
        for opposite in filter(other.__contains__, opposed[char]):
            if opposite in one and char not in other:
                continue  # the term takes one of two things that the wording names
            if opposite not in one and set(one.replace(char, opposite)) == set(other):
                return True
            for found in re.finditer(re.escape(char), one):
                before, after = one[max(found.start() - 1, 0) : found.end()], one[found.start() : found.end() + 1]
                # 内 and 外 belong to the word before them: 硬膜外血肿 is a 颅内血肿.
                pairs = [before] if char in "内外" and found.start() else [p for p in (before, after) if len(p) == 2]
                flipped = [pair.replace(char, opposite) for pair in pairs]
                if not any(pair in other for pair in pairs) and any(p in other and p not in one for p in flipped):
                    return True
    return False
