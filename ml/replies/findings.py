"""Finding symptoms and diseases in text, and what the patient has said of each."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ml.replies.dialogue import DOCTOR, Turn
from ml.replies.wording import Span, Stance, clauses, fold, short_answer, stances

MAX_NAME_LENGTH = 12
FEVER = "发热"
FEVER_DEGREES = 37.3
_TEMPERATURE = re.compile(
    r"(?:体温|烧)[^\d,。外]{0,6}(?P<labelled>(?:3[5-9]|4[0-2])(?:\.\d)?)(?![\d岁天斤分])"
    r"|(?<![\d.])(?P<bare>(?:3[5-9]|4[0-2])(?:\.\d)?) ?(?:度|°)(?!的?[水酒天]|左右的)"
)
_NOT_OF_THE_BODY = re.compile(r"(?:外面|室[外内温]|气温|天气|水温|近视|[没不未]有?(?:超过|高于|到))\D{0,3}[\d.]+")
_SPELT_DEGREES = re.compile("([三四])十([一二五六七八九]?)(?=度|点[一二三四五六七八九])")
_TENTHS = re.compile(r"(?<=[34]\d)[度点°]([1-9一二三四五六七八九])(?![\d天个次周点小直般])")
_DIGITS = str.maketrans("一二三四五六七八九", "123456789")
# A list that ends so is denied as a whole, though commas part it: 没有发热，头痛，乏力等症状.
_DENIED_LIST = re.compile("(?:没有|无)[^,。;!?有]{1,6}(?:,[^,。;!?有但就只]{1,5}){1,8}?等")
# Ordinary words that hold a symptom's wording, and report none.
_NO_FINDING = "止咳 镇咳 化痰 祛痰 平喘 痰培养 痰检 发热门诊 发烧门诊 发热患者 发热病人 退烧 退热 感冒药 感冒灵"


class Name(NamedTuple):
    """What a wording stands for. A wording such as 头不痛 has its denial inside it."""

    name: str
    is_symptom: bool = True
    denies: bool = False


class Mention(NamedTuple):
    name: str
    is_symptom: bool
    stance: Stance


Names = Mapping[str, Name]


@cache
def everyday_names() -> dict[str, Name]:
    """The wordings that are understood whatever the graph holds."""
    names = dict.fromkeys(_NO_FINDING.split(), Name("")) | {"哮喘": Name("哮喘", is_symptom=False)}
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            continue
        name = line.split()[0]
        for wording in line.split():
            firsts, joint, seconds = wording.partition("~")
            for first, second in product(firsts.split("/"), seconds.split("/")):
                names[first + second] = Name(name)
                for denial in ("不", "不怎么", "没", "没有", "无") if joint else ():
                    names[first + denial + second] = Name(name, denies=True)
    return names


def possible_names(text: str) -> set[str]:
    """Every stretch of the text that could be a name in the graph."""
    return {
        clause[start:end]
        for clause in clauses(text)
        for start in range(len(clause))
        for end in range(start + 2, min(start + MAX_NAME_LENGTH, len(clause)) + 1)
    }


def name_spans(clause: str, names: Names) -> Iterator[Span]:
    """The longest name at each place, from left to right."""
    start = 0
    while start < len(clause):
        ends = range(min(start + MAX_NAME_LENGTH, len(clause)), start, -1)
        end = next((end for end in ends if clause[start:end] in names), None)
        if end and names[clause[start:end]].name:
            yield start, end
        start = end or start + 1


def mentions(text: str, names: Names, *, by_doctor: bool) -> list[Mention]:
    """A doctor's question or condition runs on over commas, as in 有没有发热，咳嗽，乏力."""
    found = []
    carried = Stance.AFFIRMED
    for clause in clauses(_DENIED_LIST.sub(lambda listed: listed[0].replace(",", "、"), fold(text))):
        spans = list(name_spans(clause, names))
        read = list(stances(clause, spans, carried))
        for (start, end), stance in zip(spans, read, strict=True):
            name = names[clause[start:end]]
            denied = name.denies and stance == Stance.AFFIRMED
            found.append(Mention(name.name, name.is_symptom, Stance.DENIED if denied else stance))
        carried = read[-1] if by_doctor and read and not clause.endswith("?") else Stance.AFFIRMED
    return found


def temperatures(text: str) -> list[float]:
    """In degrees Celsius, however they are written: 38.5, 38度5 or 三十八度五."""
    text = _SPELT_DEGREES.sub(lambda spelt: (spelt[1] + (spelt[2] or "0")).translate(_DIGITS), fold(text))
    text = _TENTHS.sub(lambda tenths: f".{tenths[1].translate(_DIGITS)}度", text)
    return [float(labelled or bare) for labelled, bare in _TEMPERATURE.findall(_NOT_OF_THE_BODY.sub("", text))]


@dataclass
class Report:
    """`said` is the patient's last word on each finding, and `raised` all that either side has named, in order."""

    said: dict[str, bool] = field(default_factory=dict)
    raised: dict[str, bool] = field(default_factory=dict)

    def named(self, *, present: bool, symptoms: bool) -> list[str]:
        return [name for name, has in self.said.items() if has == present and self.raised[name] == symptoms]


def read_report(turns: Sequence[Turn], names: Names) -> Report:
    report = Report()
    asked: list[str] = []
    for role, text in turns:
        found = mentions(text, names, by_doctor=role == DOCTOR)
        if role != DOCTOR and any(degrees >= FEVER_DEGREES for degrees in temperatures(text)):
            found.insert(0, Mention(FEVER, True, Stance.AFFIRMED))
        report.raised |= {mention.name: mention.is_symptom for mention in found}
        if role == DOCTOR:
            asked += [mention.name for mention in found if mention.stance == Stance.ASKED]
            continue
        answer = short_answer(text)
        # A bare yes to several questions does not say which, and a bare no does not withdraw what she has reported.
        if answer == Stance.DENIED:
            report.said = dict.fromkeys(asked, False) | report.said
        elif answer == Stance.AFFIRMED and len(set(asked)) == 1:
            report.said[asked[0]] = True
        asked = []
        for mention in found:
            if mention.stance in (Stance.AFFIRMED, Stance.DENIED):
                report.said[mention.name] = mention.stance == Stance.AFFIRMED
    return report
