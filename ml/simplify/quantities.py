"""Numbers with their units, however they are written: 1,000 mg, ten per cent, twice daily, 每日两次."""

import re
import unicodedata
from dataclasses import dataclass, field
from decimal import Decimal

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES: dict[str, int | str] = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
    **{character: value for value, character in enumerate("零一二三四五六七八九")},
    **{"两": 2, "半": "0.5", "half": "0.5", "quarter": "0.25", "single": 1, "dozen": 12},
}
_SCALES = {
    "hundred": 100,
    "thousand": 1000,
    "million": 10**6,
    "billion": 10**9,
    "十": 10,
    "百": 100,
    "千": 1000,
    "万": 10**4,
}
_UNITS = {
    "mg": "mgs?|milligram(?:me)?s?|毫克",
    "µg": "[μu]g|mcg|microgram(?:me)?s?|微克",
    "ng": "ng|nanograms?",
    "kg": "kgs?|kilo(?:gram)?s?|千克|公斤",
    "g": "g|gram(?:me)?s?|克",
    "lb": "lbs?|pounds?",
    "jin": "斤",
    "ml": "ml|cc|millilit(?:re|er)s?|毫升",
    "dl": "dl|decilit(?:re|er)s?",
    "l": "l|lit(?:re|er)s?|升",
    "mmol": "mmol|millimoles?|毫摩尔",
    "µmol": "[μu]mol|micromoles?|微摩尔",
    "meq": "meq",
    "unit": "i?u|(?:international )?units?|个?(?:国际)?单位",
    "mmHg": "mm ?hg|毫米汞柱",
    "mm": "mm|millimet(?:re|er)s?|毫米",
    "cm": "cm|centimet(?:re|er)s?|厘米|公分",
    "m": "m|met(?:re|er)s?|米",
    "°F": "° ?f|(?:degrees )?fahrenheit",
    "°": "° ?c?|degrees?(?: celsius| c)?|摄氏度|度",
    "%": "%|per ?cent",
    "tablet": "tab(?:let)?s?|pills?|cap(?:sule)?s?|片|粒",
    "drop": "drops?|滴",
    "puff": "puffs?|喷|揿",
    "sachet": "sachets?|袋|包",
    "vial": "vials?|支",
    "teaspoon": "teaspoon(?:ful)?s?|tsp",
    "tablespoon": "tablespoon(?:ful)?s?|tbsp",
    "dose": "doses?|剂",
    "time": "times?|次|回",
    "second": "sec(?:ond)?s?|秒",
    "minute": "min(?:ute)?s?|分钟",
    "hour": "h|hrs?|hours?|个?小时",
    "day": "d|days?|天|日",
    "week": "wks?|weeks?|周|个?星期",
    "month": "months?|个?月",
    "year": "yrs?|years?|年|岁",
}
_UNIT_PATTERNS = {name: re.compile(rf"(?:{forms})(?![a-z])") for name, forms in _UNITS.items()}
_ANY_UNIT = rf"(?:{'|'.join(_UNITS.values())})(?![a-z])"
PERIODS = ("hour", "day", "week", "month", "year")
_PERIOD = "|".join(_UNITS[name] for name in PERIODS)
_NUMBER_WORD = "|".join(word for word in [*_VALUES, *_SCALES] if word.isascii())
_HAN_NUMBER = "[零一二两三四五六七八九十百千万半]"
_QUANTITY = re.compile(
    rf"(?P<number>(?:(?<![^\s(=:])-)?(?:[0-9]{{1,3}}(?:,[0-9]{{3}})+(?![0-9])(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?"
    rf"|(?<![\w.)])\.[0-9]+)(?: (?:million|billion)|万)?"
    rf"|\b(?:{_NUMBER_WORD})\b(?:(?:[ -]|(?<=hundred) and )(?:{_NUMBER_WORD})\b){{0,6}}"
    rf"|{_HAN_NUMBER}{{1,8}}?(?={_ANY_UNIT}))"
    rf"(?:[ -]?(?P<unit>{_ANY_UNIT})(?:(?: ?/ ?| per |每)(?!{_PERIOD})(?P<per>{_ANY_UNIT}))?)?"
)
_RANGE = re.compile(r" ?(?:[-–~至到或/±]|to|or|and) ?")
_RATE = re.compile(rf"(?:/ ?|\b(?:per|each|every) |每个?)(?P<period>{_PERIOD})(?![a-z])")
# Other ways to say the same, and words that only look like numbers.
_REWORDINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"\bonce(?= (?:an?|per|every|each|daily|weekly|monthly)\b)", "1 time"),
        (r"\b(?:twice|double[ds]?)\b", "2 times"),
        (r"\b(?:thrice|triple[ds]?)\b", "3 times"),
        (r"\bdaily\b(?! (?:li[fv]|activit))", "per day"),
        (r"\b(hour|week|month|year)ly\b", r"per \1"),
        (r"\b(for|in|within|after|about|than|over) an? (?=(?:hour|day|week|month|year)\b)", r"\1 1 "),
        (r"\bhalf an? ", "half "),
        (r"\ban? (?=(?:hour|day|week|month|year)\b)", "per "),
        (r"\b(?:(?:no|the|this|that|which|each|any) one|one (?=of\b|another\b|that\b|can\b)|(?<=every )single)", " "),
        (rf"(?<![0-9])(?<!{_HAN_NUMBER})[一1]([天日周])(?=[吃服用喝打]?(?:[0-9]|{_HAN_NUMBER}))", r"每\1"),
        (rf"(?<![0-9])(?<!{_HAN_NUMBER})一次(?=[吃服用喝]?(?:[0-9]|{_HAN_NUMBER}))|一度|[进这那]一[步次]", " "),
    ]
]


@dataclass(frozen=True)
class Quantity:
    value: Decimal
    unit: str
    written: str = field(default="", compare=False)

    def __str__(self) -> str:
        return self.written


def quantities(text: str) -> list[Quantity]:
    """In order. The first number of a range takes the unit of the second."""
    text = _plain(text)
    found: list[Quantity] = []
    next_start = len(text)
    for match in reversed(list(_QUANTITY.finditer(text))):
        unit = "/".join(_unit(written) for written in (match["unit"], match["per"]) if written)
        if not unit and found and _RANGE.fullmatch(text, match.end(), next_start):
            unit = found[-1].unit
        found.append(Quantity(_value(match["number"]), unit, match[0]))
        next_start = match.start()
    return found[::-1]


def rates(text: str) -> set[str]:
    """The periods in "daily", "per week" and the like."""
    return {_unit(match["period"]) for match in _RATE.finditer(_plain(text))}


def without_quantities(text: str) -> str:
    return _QUANTITY.sub(" ", _RATE.sub(" ", _plain(text)))


def _plain(text: str) -> str:
    # NFKC alone would turn 10⁹ into 109, and 1½ into 11⁄2.
    text = re.sub("[⁰¹²³⁴-⁹]+|[¼-¾]", r"^\g<0>", text).replace("−", "-")
    text = re.sub(r"(?<=[0-9])·(?=[0-9])", ".", unicodedata.normalize("NFKC", text).lower())
    for pattern, plain in _REWORDINGS:
        text = pattern.sub(plain, text)
    return text


def _unit(written: str) -> str:
    return next(name for name, pattern in _UNIT_PATTERNS.items() if pattern.fullmatch(written))


def _value(written: str) -> Decimal:
    total = current = Decimal(0)
    for part in re.findall(r"-?[0-9.]+|[a-z]+|\w", written.replace(",", "")):
        if part in ("十", "百", "千"):
            total, current = total + (current or 1) * _SCALES[part], Decimal(0)
        elif part == "hundred":
            current = (current or Decimal(1)) * 100
        elif part in _SCALES:
            total, current = ((total + current) or Decimal(1)) * _SCALES[part], Decimal(0)
        elif part != "and":
            current += Decimal(_VALUES.get(part, part))
    return total + current
