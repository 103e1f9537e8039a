"""The qualities that describe a tongue, its coating and a pulse."""

import re

_DEGREE = "[略稍微偏较較]?"
_QUALITIES = {
    "脉": "[无無有少]力|[结結]代|[浮沉沈迟遲数數滑涩澀虚虛实實长長短洪大小微紧緊缓緩弦芤革牢濡弱散细細伏动動促结結代疾软軟]",
    "苔": "少津|[无無]津|剥落|剥脱|花剥|[白黄黃灰黑薄厚腻膩腐滑润潤燥干乾糙焦少剥剝浊濁]",
    "舌": (
        "[边邊尖]{0,2}[有见見]?(?:[齿齒][痕印]|瘀[斑点點]|裂[纹紋]|芒刺|[点點]刺)|[边邊尖]{1,2}[红紅赤]|少津|[无無]津"
        "|胖大|瘦[小薄]|淡[红紅白]|[红紅绛絳淡紫暗黯青胖瘦嫩老干乾]"
    ),
}
QUALITY = {organ: re.compile(f"{_DEGREE}(?:{qualities})") for organ, qualities in _QUALITIES.items()}
# Possessive, so that a long run which fails at its end is not tried again in other ways.
_QUALITY_RUN = {organ: re.compile(f"(?:[而兼且]?{quality.pattern})++") for organ, quality in QUALITY.items()}
PULSE_HEAD = r"(?:[左右两兩双雙][手侧側]?)?[寸关關尺]{0,2}(?<![静靜动動经經筋络絡血命山任带督冲])[脉脈]"
_HEAD = re.compile(rf"{PULSE_HEAD}|(?:舌?[根中边邊尖]部?)?苔|舌[边邊尖根]{{0,2}}")


def organ_of(head: str) -> str:
    return "苔" if "苔" in head else "舌" if "舌" in head else "脉"


def with_head(previous: str, piece: str) -> str:
    """`piece` with the head of the term before it, if it is a bare quality of that head: 脉弦, 细 gives 脉细."""
    heads = _HEAD.findall(previous)
    if not heads:
        return piece
    # In 舌红苔薄、有齿痕 the quality fits only the earlier head.
    for head in reversed(heads[-2:]):
        if _QUALITY_RUN[organ_of(head)].fullmatch(piece):
            return head + piece.lstrip("而兼且")
    return piece
