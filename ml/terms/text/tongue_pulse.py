"""Tongue and pulse findings: a *head* (舌, 苔, 左脉) followed by *qualities* (淡红, 腻, 弦)."""

import re
from collections.abc import Container

from ml.terms.text.negation import CUE
from ml.terms.text.spans import HAN, Span

_QUALITIES = {
    "脉": (
        "[无無有少]力|[结結]代|欲[绝絕]"
        "|[浮沉沈迟遲数數滑涩澀虚虛实實长長短洪大小微紧緊缓緩弦芤革牢濡弱散细細伏动動促结結代疾软軟]"
    ),
    "苔": "少津|[无無]津|剥落|剥脱|花剥|[干乾]燥|[灰黑白黄黃焦]{1,3}|[薄厚腻膩腐滑润潤燥干乾糙少剥剝浊濁]",
    "舌": (
        "[边邊尖]{0,2}[有见見]?(?:[齿齒][痕印]|瘀[斑点點]|裂[纹紋]|芒刺|[点點]刺)|[边邊尖]{1,2}[红紅赤]|少津|[无無]津"
        "|胖大|瘦[小薄]|[干乾]燥|[红紅绛絳淡白紫暗黯青赤]{1,3}|[胖瘦嫩老干乾]"
    ),
}
_QUALITY = {
    organ: re.compile(f"[而兼且]?(?P<quality>[略稍微偏较較]?(?:{qualities}))")
    for organ, qualities in _QUALITIES.items()
}
_SIDE = "(?:[左右两兩双雙][手侧側]?)"
_PULSE = f"{_SIDE}?[寸关關尺]{{0,3}}(?<![静靜动動经經筋络絡血命山任带督冲舌通诊把切])[脉脈]"
_HEAD = re.compile(f"{_PULSE}|(?:舌?[根中边邊尖]部?)?苔|舌[边邊尖根]{{0,2}}")
_PHRASE = re.compile(
    f"(?:(?P<脉>{_PULSE})[象搏来诊]?|舌?(?P<苔>(?:[根中边尖]部?)?苔)[色质]?|(?P<舌>舌[边尖根]{{0,2}})[质体色象]?)"
    "[:：]?(?:呈现?|[为见])?"
)
_NO_COATING = re.compile("[少无]苔")
_REST = re.compile(f"(?:(?![舌苔脉等]|[少无]苔|[证治][属以]|提示|[左右两][手侧寸关尺]{{0,3}}脉)[{HAN}]){{0,12}}")
_SIDED_PULSE = re.compile(f"{_SIDE}[寸关尺]{{0,3}}|[寸关尺]{{1,3}}部?|重按|沉取|按之")
_OPENS_QUALITY = re.compile("|".join([_SIDED_PULSE.pattern, "[而兼且略稍微偏较較]", *_QUALITIES.values()]))


def with_head(previous: str, piece: str) -> str:
    """`piece` with the head of the term before it, if it is a bare quality of that head: 脉弦, 细 gives 脉细."""
    if not _OPENS_QUALITY.match(piece) or CUE.search(previous) or "不" in previous:
        return piece
    heads = _HEAD.findall(previous)[-1:]
    # In 苔薄、有齿痕 the quality is not the coating's but the tongue's.
    for head in [*heads, "舌"] if heads and "苔" in heads[0] else heads:
        organ = "苔" if "苔" in head else "舌" if "舌" in head else "脉"
        if (qualities := _qualities(organ, piece, 0)) and qualities[-1].end() == len(piece):
            return head + piece.lstrip("而兼且")
        if organ == "脉" and (side := _SIDED_PULSE.match(piece)) and _qualities(organ, piece, side.end()):
            return "脉" + piece
    return piece


def findings_at(text: str, start: int, known: Container[str]) -> list[Span]:
    """The findings of the tongue or pulse phrase that begins at `start`, if one does.

    脉弦细 gives 脉弦 and 脉细, unless the vocabulary knows it whole. A phrase with other words in it stays whole.
    """
    if bare := _NO_COATING.match(text, start):
        return [Span(start, bare.end(), bare[0])]
    phrase = _PHRASE.match(text, start)
    if not phrase or not (organ := phrase.lastgroup):
        return []
    qualities = _qualities(organ, text, phrase.end())
    rest = _REST.match(text, qualities[-1].end() if qualities else phrase.end())
    if rest and rest[0] and not any(rest[0][:length] in known for length in (2, 3, 4)):
        described = qualities or _QUALITY[organ].search(rest[0])
        return [Span(start, rest.end(), text[start : rest.end()])] if described else []
    findings = []
    while qualities:
        wordings = [phrase[organ] + "".join(q["quality"] for q in qualities[: n + 1]) for n in range(len(qualities))]
        last = max((n for n, wording in enumerate(wordings) if wording in known), default=0)
        findings.append(Span(start, qualities[last].end(), wordings[last]))
        start, qualities = qualities[last].end(), qualities[last + 1 :]
    return findings


def _qualities(organ: str, text: str, start: int) -> list[re.Match[str]]:
    found: list[re.Match[str]] = []
    while len(found) < 8 and (quality := _QUALITY[organ].match(text, start)):
        found.append(quality)
        start = quality.end()
    return found
