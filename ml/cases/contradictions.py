"""Statements within one description that cannot both be true: sides, dates, and stage against metastasis."""

import re
import unicodedata
from datetime import date

from ml.cases.clinical import NUMERAL
from ml.messages import gettext_noop

SIDES = gettext_noop("Left and right contradict each other.")
DATES = gettext_noop("A date is impossible, or the dates are out of order.")
STAGE = gettext_noop("The stage contradicts what is said about metastasis.")

_CLAUSE = re.compile(r"[^,。;!?\n]+")
_DENIED = re.compile("无(?!力)|未|没|否认|排除(?<!不排除)")
_DOUBTED = re.compile("是否|是不是|会不会|有没有|有无|可能|可疑|怀疑|待排|不除外|不排除|担心|害怕|预防|防止|吗")
# After one of these the disease may rightly have moved on.
_LATER = re.compile("复发|进展|新发|新出现|复查|[年月]后|后来")

_PAIRED_ORGANS = ("肺", "乳", "肾(?!上)")
_IMPOSSIBLE_SIDE = re.compile("左侧?肺?中叶|左侧右|右侧左")
_SECOND_SITE = re.compile("双原发|多原发|重复癌|对侧|父亲[^,。]{0,6}(?:死于|去世)|家族")

_DATE = re.compile(
    r"(?<![\d.])(?:(\d{4})年)?(\d{1,2})月(?:(\d{1,2})[日号])?|(?<!\d)((?:19|20)\d\d)[-./](\d\d?)[-./](\d\d?)(?!\d)"
)
_IN_ORDER = [("入院|住院", "出院"), ("手术|切除", "术后"), ("确诊", "复发")]
_AGE = re.compile(r"(?<![\d.])(\d{1,3})岁(?![时那开起的])")
_YEARS_OF = re.compile(r"(?:吸烟|饮酒|病)史?(\d{1,2})余?年")

_STAGE = re.compile(rf"(?<![A-Za-z\d])({NUMERAL})(?:[ABCabc][1-3]?)?期(?!间)|早期|局限期")
_FIRST, _FOURTH = {"I", "1", "一"}, {"IV", "4", "四"}
_DISTANT = re.compile(r"(?:远处|脑|颅内|骨|椎|肝|肾上腺|胸膜|全身)[部脏内体]?(?:多发|多处|广泛)?性?转移|(?<![A-Z])M1")
_NONE = "(?:无|未见|未发现|没有)(?:明显)?"
# A bare "no metastasis" after an organ or a scan speaks of that alone.
_NOTHING_DISTANT = re.compile(rf"{_NONE}(?:远处|任何)转移|(?<![^,。;]){_NONE}转移|(?<![A-Z])M0")
_NODES = re.compile(r"淋巴结?(?:多发)?转移|(?<![A-Z])N[1-3]")


def contradictions(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text)
    return [reason for reason, found in ((SIDES, _sides), (DATES, _dates), (STAGE, _stage)) if found(text)]


def _stated(pattern: re.Pattern[str] | str, text: str) -> list[re.Match[str]]:
    """The matches that their clause neither denies nor doubts."""
    found = []
    for clause in _CLAUSE.finditer(text):
        if not _DOUBTED.search(clause[0]):
            denial = _DENIED.search(text, *clause.span())
            matches = re.compile(pattern).finditer(text, *clause.span())
            found += [match for match in matches if not denial or match.start() <= denial.start()]
    return found


def _sides(text: str) -> bool:
    if _IMPOSSIBLE_SIDE.search(text):
        return True
    if _SECOND_SITE.search(text):
        return False
    for organ in _PAIRED_ORGANS:
        place = rf"([左右])侧?(?:[上中下全]|中央型|周围型)?{organ}[^,。;左右转]{{0,8}}?"
        cancer, surgery, mass = (
            {match[1] for match in _stated(place + what, text)}
            for what in ("癌", "(?:切除|根治)", "(?:肿块|肿物|占位)")
        )
        if len(cancer) > 1 or (cancer and any(sides and not sides & cancer for sides in (surgery, mass))):
            return True
    return False


def _dates(text: str) -> bool:
    dated: list[tuple[str, tuple[int, ...]]] = []
    for clause in _CLAUSE.findall(text):
        matches = list(_DATE.finditer(clause))
        for match, following in zip(matches, [*matches[1:], None], strict=False):
            year, month, day = match.groups()[3:] if match[4] else match.groups()[:3]
            # "18月" alone may be a length of time.
            if not (year or day):
                continue
            try:
                date(int(year or 2000), int(month), int(day or 1))
            except ValueError:
                return True
            if year:
                event = clause[match.end() : following.start() if following else None]
                dated.append((event, (int(year), int(month), *([int(day)] if day else []))))
    for earlier, later in _IN_ORDER:
        firsts, seconds = ([when for event, when in dated if re.search(name, event)] for name in (earlier, later))
        if len(firsts) == len(seconds) == 1 and _before(seconds[0], firsts[0]):
            return True
    ages = [int(age) for age in _AGE.findall(text)]
    return bool(ages) and any(int(years) > max(ages) for years in _YEARS_OF.findall(text))


def _before(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    return one[: len(other)] < other[: len(one)]


def _stage(text: str) -> bool:
    stages = _stated(_STAGE, text)
    distant, nodes, clear = _stated(_DISTANT, text), _stated(_NODES, text), _stated(_NOTHING_DISTANT, text)
    pairs = [(stage, other) for stage in stages if stage[1] in _FOURTH for other in clear]
    pairs += [(stage, other) for stage in stages if stage[1] not in _FOURTH for other in distant]
    pairs += [(stage, other) for stage in stages if stage[1] in _FIRST for other in nodes]
    pairs += [(one, other) for one in clear for other in distant]
    return any(not _LATER.search(text, *sorted((one.start(), other.start()))) for one, other in pairs)
