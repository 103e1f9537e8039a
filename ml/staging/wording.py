"""Patterns that several parts of the reader share. All are matched against `Record.text`, which is in lower case."""

import re


def pattern(*alternatives: str, words: str = "") -> re.Pattern[str]:
    """Any of `alternatives` anywhere, or any of `words` at the start of an English word."""
    # ASCII, so that a Chinese character next to a Latin one counts as a word boundary.
    return re.compile("|".join([*alternatives, *([rf"\b(?=\w)(?:{words})"] if words else [])]), re.ASCII)


_CHINESE = pattern("[一-鿿]")
LUNG = pattern(
    "肺|[左右]侧?[上中下]叶|[上中下舌]叶|支气管",
    words=r"lungs?\b|pulmonary|bronch|(?:upper|middle|lower|superior|inferior) +(?:\w+ +)?lobe|lingula|[rl][uml]l\b"
    r"|lobectom|pneumonectom|nsclc",
)
NODE = pattern("淋巴结|淋巴转移", r"lymph ?no", words=r"nodes?\b|nodal|(?:lymph)?adenopath|lns?\b")
CANCER = pattern(
    "癌(?!胚|抗原)|恶性|(?<=[肺叶])ca(?![a-z0-9-])",
    "carcinoma|cancer(?! antigen)",
    words=r"malignan|neoplas|nsclc|mt\b|ais\b|mia\b",
)
MASS = pattern("肿[块物瘤]|占位|团块|包块|软组织(?:密度)?影|新生物|瘤体|原发灶", words=r"mass(?:es)?\b|tumou?r|primary")
NODULE = pattern("结节|病灶|病变|[磨毛]玻璃|密度[影灶]|阴影", words=r"nodul|lesion|opacit|ggn|ggo|focus\b")
METASTASIS = pattern(
    "转移|播散|种植|继发性?(?:恶性|肿瘤|癌)",
    r"metasta",
    words=r"mets?\b|disseminat|carcinomatosis|secondaries|spread to",
)
BENIGN = pattern(
    "良性|炎性|炎症|反应性|钙化|囊肿|血管瘤|腺瘤(?!样)|增生|结核|肉芽肿|错构瘤|陈旧|纤维[灶化]|退变|退行性"
    "|骨岛|梗[死塞]|增殖灶",
    words=r"benign|inflammat|reactive|calcifi|cysts?\b|ha?emangioma|adenomas?\b|hyperplas|tubercul|granuloma"
    r"|hamartoma|scar\b|degenerative|infarct|anthraco|sarcoid(?:osis)?\b",
)
MULTIPLE = pattern(
    "多发|多个|多处|多枚|数[个枚处]|[两二三四五2-9][个枚处]|广泛|弥漫|散在|[双两]侧|双肾",
    words=r"multiple|multifocal|numerous|several|innumerable|widespread|diffuse|scattered|two|three|four|bilateral"
    r"|both",
)
PATHOLOGY = pattern(
    "病理|活检|穿刺|镜下|镜检|送检|清扫|切除标本|查?见癌",
    words=r"patholog(?:y|ic diagnosis)|biops|histolog|ebus|dissection",
)

# Organs outside the chest cavity. All bones are one organ system.
ORGANS = {
    "brain": pattern(
        "脑(?!梗|血管|萎缩|钠)|颅内|头颅|[额顶颞枕]叶|基底节",
        words=r"brain|cerebr|cerebell|intracranial|(?:lepto)?mening|(?:frontal|parietal|temporal|occipital) lobe",
    ),
    "bone": pattern(
        "(?<![锁软])骨(?![上后旁]|髓抑制)|锁骨(?![上下区])|椎体|[颈胸腰骶]\\d{0,2}椎|脊[柱椎]|[第0-9]肋",
        words=r"bon(?:es?|y)\b|osseous|skelet|osteo(?:lytic|blastic)|vertebra|spine|spinal|ribs?\b|femur|femoral"
        r"|humer|scapula|ili(?:um|ac)\b|sacr(?:um|al)|sternum|skull|pelvis|pubi[cs]|ischium|acetabul",
    ),
    "liver": pattern("肝(?![门胃功炎素])", words=r"liver|hepatic(?! hil)"),
    "adrenal": pattern("肾上腺", words=r"adrenal|suprarenal"),
    "kidney": pattern("肾(?!上腺|功)", words=r"kidney|renal"),
    "spleen": pattern("脾", words=r"spleen|splenic"),
    "pancreas": pattern("胰", words=r"pancrea"),
    "peritoneum": pattern("腹膜(?!后)|网膜", words=r"peritone|oment"),
    "soft tissue": pattern("皮下|皮肤|肌肉|[大臀]肌", words=r"skin|(?:sub)?cutaneous|(?:intra)?muscul|muscle|psoas"),
    "other": pattern(
        "甲状腺|卵巢|脉络膜|小肠|胆囊|乳腺", words=r"thyroid|ovar(?:y|ies|ian)|choroid|small bowel|gallbladder|breast"
    ),
}
ORGAN = pattern(*(organ.pattern for organ in ORGANS.values()))
# A Chinese clause that names no part of the body goes on describing the one before it.
BODY_PART = pattern(
    LUNG.pattern, ORGAN.pattern, "淋巴|纵[隔膈]|胸[膜壁腔水]|心[包脏]|锁骨|隆[突嵴]|气管|[0-9rl][组区站]|远处|腹|全身"
)

_SIDE = pattern("[左右]", words=r"left|right|[rl][uml]l\b")
_LOBE = pattern(
    "([上中下舌])(?:叶|肺)|肺(尖)",
    words=r"(upper|middle|lower|superior|inferior)(?: +\w+){0,2}? +lobe|(lingul|apex)|[rl]([uml])l\b",
)
_LOBE_NAMES = {
    **dict.fromkeys(("上", "舌", "尖", "upper", "superior", "lingul", "apex", "u"), "upper"),
    **dict.fromkeys(("中", "middle", "m"), "middle"),
    **dict.fromkeys(("下", "lower", "inferior", "l"), "lower"),
}


def is_chinese(text: str) -> bool:
    return not text.isascii() and bool(_CHINESE.search(text))


def sides(text: str) -> list[str]:
    """The sides named, in order, as "l" and "r"."""
    return ["l" if word[0] in "左l" else "r" for word in _SIDE.findall(text)]


def lobes(text: str) -> list[str]:
    return [_LOBE_NAMES["".join(groups)] for groups in _LOBE.findall(text)]
