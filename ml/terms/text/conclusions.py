"""The doctor's conclusions in a clause of folded text: patterns (证) and treatments (治法).

Both are written in a small stock of characters, and are usually announced, as by 证属 or 治以.
"""

import re
from collections.abc import Iterator, Mapping

from ml.terms.text.lexicon import Lexicon
from ml.terms.text.negation import CUE
from ml.terms.text.spans import HAN, Span

SYMPTOMS, PATTERNS, TREATMENTS = "symptoms", "patterns", "treatments"

_BODY = "心肝脾肺肾胃胆肠膀胱焦脑髓胞宫冲任经络脉窍表里上中下内外卫气营血阴阳津液精神筋骨肌肤胸腑脏头目咽鼻元正本"
_EVILS = "风寒暑湿燥火热痰饮瘀毒食虫水浊邪积郁滞结虚逆"
_PATTERN_CHARACTERS = frozenset(
    _BODY
    + _EVILS
    + "实亏损衰弱不足两俱盛炽亢旺阻蕴困犯袭束扰蒙闭陷脱凝停泛注炎动化生伤耗失调和交固摄纳统振宁畅运养司降宣"
    "夹挟兼互搏痹壅遏伏恋入越浮竭枯涸乘侮凌攻蓄留聚太少厥明舒横槁大小三命门相温凉感证型"
)
_ACTIONS = frozenset(
    "清泻泄解散疏舒宣透发祛驱除化利渗燥逐攻通消导行理降升温补益养滋润生健和调安宁镇定平潜息熄开醒止固涩敛收摄纳活凉破软"
    "托排扶培填壮强回救举退明柔缓宽豁涤蠲搜杀暖助育引交辛芳淡甘苦重峻分抑运"
)
_ALSO_DESCRIBE = frozenset("发生重软淡苦")
_TREATMENT_CHARACTERS = _ACTIONS | frozenset(
    _BODY + _EVILS + "痛咳喘呕吐汗痒渴带淋便尿肿胀满痞坚黄疹斑痉悸惊烦痢遗崩胎乳脓腐疮癥痹土金木香缩石志呃酸肃纳冲少双"
)
_ANNOUNCEMENT = re.compile(
    "(?:(?P<patterns>[辨辩]证(?:分型|分析)?[为属系是]?|[证症]属|证[型候][为属是]?|证[为系]|辨[为属])"
    "|(?P<treatments>治(?:疗原则|[法则])[为是宜以当]?"
    "|治疗?[宜当拟应从]以?|治疗?以(?![后来前])|[法][当宜拟]以?))[:： ]{0,3}"
)
_LEAD_IN = re.compile("(?:[此乃属系为是拟宜予以继再佐兼先当应续仍给并辅]|考虑|诊断|中医|采用){0,4}")
_TAIL = re.compile("(?:之[证候象剂法品]|为[法主治先要]|所致|善后|治[之疗]|[也法等])$")
_ITEM = re.compile(f"[{HAN}]+")
_DENIAL = re.compile(f"{CUE.pattern}|非|不[是属宜可]|排除|忌")
_LONGEST_ITEM = 16
# Inside a sentence, shorter wordings (气虚, 止血) are too often something else.
_SHORTEST_INSIDE = 4


def conclusions(clause: str, announced: str, known: Mapping[str, Lexicon]) -> tuple[list[tuple[str, Span]], str]:
    """The mentions in a clause, and the kind that is still announced at its end (or an empty string)."""
    found: list[tuple[str, Span]] = []
    position = 0
    denial = _DENIAL.search(clause)
    denied_from = denial.start() if denial else len(clause)
    for announcement in [*_ANNOUNCEMENT.finditer(clause), None]:
        for item in _ITEM.finditer(clause, position, announcement.start() if announcement else len(clause)):
            first = bool(position) and item.start() == position
            if item.start() >= denied_from and not position:
                break
            mentions = list(_mentions(item, announced, first, known))
            found += mentions or _listed(clause, item.start(), min(item.end(), denied_from), known)
            kind = mentions[-1][0] if mentions else ""
            announced = kind if announced or kind == TREATMENTS else ""
        if announcement:
            position, announced = announcement.end(), announcement.lastgroup or ""
    return found, announced


def _mentions(
    item: re.Match[str], announced: str, first: bool, known: Mapping[str, Lexicon]
) -> Iterator[tuple[str, Span]]:
    lead_in = _LEAD_IN.match(item[0])
    start = item.start() + (lead_in.end() if lead_in else 0)
    wording = _TAIL.sub("", item.string[start : item.end()])
    kind = _kind(wording, announced, first, start > item.start(), known)
    if not kind:
        return
    # 养血润燥祛风止痒 is two treatments.
    step = 4 if kind == TREATMENTS and len(wording) % 4 == 0 and wording not in known[kind] else len(wording)
    for offset in range(0, len(wording), step):
        yield kind, Span(start + offset, start + offset + step, wording[offset : offset + step])


def _listed(clause: str, start: int, end: int, known: Mapping[str, Lexicon]) -> Iterator[tuple[str, Span]]:
    while start < end:
        found, kind = max((known[kind].longest_end(clause, start), kind) for kind in (PATTERNS, TREATMENTS))
        if found - start >= _SHORTEST_INSIDE and known[SYMPTOMS].longest_end(clause, start) < found:
            yield kind, Span(start, found, clause[start:found])
            start = found
        else:
            start += 1


def _kind(wording: str, announced: str, first: bool, led_in: bool, known: Mapping[str, Lexicon]) -> str:
    if not 2 <= len(wording) <= _LONGEST_ITEM or (not first and wording in known[SYMPTOMS]):
        return ""
    for kind in (announced, PATTERNS, TREATMENTS):
        if kind and wording in known[kind]:
            return kind
    strange_to_patterns = sum(character not in _PATTERN_CHARACTERS for character in wording)
    strange_to_treatments = sum(character not in _TREATMENT_CHARACTERS for character in wording)
    actions = sum(character in _ACTIONS for character in wording)
    allowance = len(wording) // 2 if first else len(wording) // 4
    if announced == TREATMENTS and actions and strange_to_treatments <= allowance:
        return TREATMENTS
    if announced == PATTERNS and strange_to_patterns <= allowance:
        return PATTERNS
    opens_with_action = wording[0] in _ACTIONS and (led_in or wording[0] not in _ALSO_DESCRIBE)
    if len(wording) >= 4 and opens_with_action and actions >= 2 and not strange_to_treatments:
        return TREATMENTS
    if len(wording) >= 3 and not strange_to_patterns and (led_in or wording[-1] in "证型"):
        return PATTERNS
    return ""
