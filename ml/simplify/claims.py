"""How a sentence qualifies what it says: negation, direction and hedging. The word lists are model-written."""

import re
from itertools import groupby

from ml.simplify.wording import content_words, stem


def _either(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{english})(?![a-z])|{chinese}", re.IGNORECASE)


_NEGATION = _either(
    r"no|not(?! only)|never|none|nor|neither|nothing|nobody|cannot|[a-z]{2,6}n['’]t|without|den(?:y|ies|ied)"
    r"|absen(?:t|ce)|lack(?:s|ed|ing)?|fail(?:s|ed)? to|unable|unclear|uncertain|unknown|unsure|unlikely"
    r"|insufficient|inconclusive|avoid(?:s|ed|ing)?|contraindicated|free of|negative for|ruled out",
    "否认|避免|禁(?!忌)|忌|勿|没|未(?!来)|无(?![力论])|(?<![特区分性级类个识鉴告])别(?![的人嘌])|非(?!常)|阴性"
    "|不(?![适良足全振同过仅但断齐佳畅够好]|舒服|[能可]?[除排][外除])",
)
_ALTERNATIVE = _either("or", "[或、及]")
_CERTAINTY = _either("will|certainly|surely|definitely|always|prove[sdn]?|confirm(?:s|ed)?", "一定|肯定|确诊|证实")
_CLAUSE_END = re.compile(r"[;:，；。：]|[.,](?![0-9])|但|\b(?:but|and|while|whereas|although|though|because)\b")
_NEGATIVE_PREFIX = re.compile(r"\b(?:un|non-?|in|im|ir|ab|a|dis)([a-z]{4,})")
_PREFIX_ONLY_IN_LOOKS = frozenset({"improve", "improved", "inform", "intake", "input", "around", "along", "disease"})
_HEDGE = _either(
    r"(?-i:may)|might|could(?! ?n[o'’]t)|maybe|perhaps|possibl[ey]|possibility|probabl[ey]"
    r"|(?<!more )(?<!less )(?<!as )likely|unlikely|potential(?:ly)?|suggest(?:s|ed|ing|ive)?|appear(?:s|ed)? to"
    r"|seem(?:s|ed)?|suspect(?:ed)?|suspicious|uncertain|unclear|unsure|not (?:sure|certain|clear|know)"
    r"|thought to|presumed",
    "可能|也许|或许|大概|疑似|怀疑|可疑|考虑|倾向|不[能可]?[除排][外除]|待[排查]|似乎|不确定",
)
_AMOUNT = (
    _either(
        r"increas(?:e[sd]?|ing)|rais(?:e[sd]?|ing)|ris(?:e[sn]?|ing)|rose|elevat(?:ed|ion)|high(?:er|est)?|more"
        r"|greater|larger|bigger|longer|above|exceed(?:s|ed|ing)?|at least|over(?= [0-9])|(?:go|goes|went) up"
        r"|enhanc(?:e[sd]?|ing)|boost(?:s|ed)?|gain(?:s|ed)?|prolong(?:s|ed)?|hyper[a-z]+|excess(?:ive)?|maximum",
        "[>≥↑]|[升增偏过较]高|高于|高血|增[加多大]|上升|加[量大]|变[大多]|超过|大于|以上|至少|延长",
    ),
    _either(
        r"decreas(?:e[sd]?|ing)|reduc(?:e[sd]?|ing|tions?)|low(?:er(?:s|ed|ing)?|est)?|less(?:en(?:s|ed)?)?|fewer|fell"
        r"|smaller|shorter|below|at most|up to|under(?= [0-9])|(?:go|goes|went) down|declin(?:e[sd]?|ing)"
        r"|drop(?:ped|s(?= in| by))|diminish(?:es|ed)?|shorten(?:s|ed)?|loss|hypo(?!th[ea])[a-z]+|minimum",
        "[<≤↓]|[降偏过较减]低|低于|低血|减[少量小]|下降|缩[小短]|变[小少]|[小少]于|以下|最多",
    ),
)
_OUTCOME = (
    _either(
        r"improv(?:e[sd]?|ing|ements?)|better|best|superior|benefi(?:ts?|cial)|reliev(?:e[sd]?|ing)|relief",
        "好转|改善|缓解|减轻|变好|优于",
    ),
    _either(
        r"wors(?:e|t|en(?:s|ed|ing)?)|inferior|deteriorat[a-z]+|aggravat[a-z]+|harm(?:s|ful)?", "恶化|加重|变差|加剧"
    ),
)
_OPPOSITES = [
    _AMOUNT,
    _OUTCOME,
    (_either("before|prior to|earlier", "[餐饭术睡之]前"), _either("after|later|following", "[餐饭术之]后")),
    (_either("left", "左"), _either("right", "右")),
    (_either("upper", "上[肢腹叶]"), _either("lower(?= (?:lobe|limb|leg|arm|abdom|back))", "下[肢腹叶]")),
    (_either("morning", "早[上晨]|晨起"), _either("evening|night|bedtime", "晚上|睡前|夜间")),
    (_either("positive", "阳性"), _either("negative", "阴性")),
    (_either("benign", "良性"), _either("malignant", "恶性")),
    (_either("mild(?:ly)?|minor", "轻[度微]"), _either("severe(?:ly)?|serious|major", "重度|严重")),
    (_either("common(?:ly)?|often|frequent(?:ly)?", "常见"), _either("rare(?:ly)?|seldom", "[罕少]见")),
    (_either("caus(?:e[sd]?|ing)", "导致|引起"), _either("prevent(?:s|ed|ing)?", "预防|防止")),
    (_either("wom[ae]n|females?|girls?", "女"), _either("m[ae]n|males?|boys?", "男")),
    (
        _either("by mouth|oral(?:ly)?|swallow", "口服"),
        _either("inject[a-z]*|vein|intravenous(?:ly)?", "注射|静脉|外用"),
    ),
    (
        _either("start(?:s|ed|ing)?|begin|continu(?:e[sd]?|ing)|resume|keep taking", "开始|继续"),
        _either("stop(?:s|ped|ping)?|discontinu(?:e[sd]?|ing)|withh[eo]ld|quit", "停[用药止服]|暂停"),
    ),
]


def negation_differs(source: str, output: str) -> bool:
    before, after = _negations(source, output), _negations(output, source)
    # "No fever or cough" says what "no fever and no cough" does.
    if before != after and not (before and after and _ALTERNATIVE.search(source if before < after else output)):
        return True
    return _affirms_denied(source, output) or _affirms_denied(output, source)


def reversed_directions(source: str, output: str) -> list[str]:
    """The output's words on each scale where it points another way than the source, or where only it points."""
    found = []
    for scale in _OPPOSITES:
        before, after = _poles(source, scale), _poles(output, scale)
        old, new = ([pole for pole, _ in groupby(pole for pole, _ in poles)] for poles in (before, after))
        remaining = iter(old)
        if old:
            # With one of two opposites gone, the other may now stand in its place.
            turned = not all(pole in remaining for pole in new) or (len(after) >= len(before) and new != old)
        else:
            turned = scale in (_AMOUNT, _OUTCOME) and not has_effect(source)
        if turned:
            found += [word for _, word in after]
    return found


def has_effect(text: str) -> bool:
    return any(pole.search(text) for pole in (*_AMOUNT, *_OUTCOME))


def changed_hedges(source: str, output: str) -> list[str]:
    before, after = _HEDGE.findall(source), _HEDGE.findall(output)
    surer = len(after) < len(before) and len(_CERTAINTY.findall(output)) > len(_CERTAINTY.findall(source))
    return before or after if surer or bool(before) != bool(after) else []


def clauses(text: str) -> list[str]:
    return [clause for clause in _CLAUSE_END.split(text) if clause.strip()]


def _poles(text: str, scale: tuple[re.Pattern[str], re.Pattern[str]]) -> list[tuple[int, str]]:
    found = sorted((match.start(), pole, match[0]) for pole in (0, 1) for match in scale[pole].finditer(text))
    return [(pole, word) for _, pole, word in found]


def _negations(text: str, other: str) -> int:
    return len(_NEGATION.findall(text)) + len(_prefixed(text, other))


def _prefixed(text: str, other: str) -> list[str]:
    """Words such as "effective", if the text has "ineffective" where the other has the bare word."""
    words, others = set(content_words(text)), set(content_words(other))
    innocent = others | _PREFIX_ONLY_IN_LOOKS
    return [
        match[1]
        for match in _NEGATIVE_PREFIX.finditer(text.lower())
        if match[1] in others and match[1] not in words and match[0] not in innocent
    ]


def _affirms_denied(text: str, other: str) -> bool:
    """Whether something that `text` denies appears in `other`, and only in clauses that deny nothing."""
    denied = set(_prefixed(text, other))
    for clause in clauses(text):
        for cue in _NEGATION.finditer(clause):
            denied.update(content_words(clause[cue.end() : cue.end() + 60])[:1])
    affirmed: set[str] = set()
    negated: set[str] = set()
    for clause in clauses(other):
        (negated if _NEGATION.search(clause) else affirmed).update(map(stem, content_words(clause)))
    return not (affirmed - negated).isdisjoint(map(stem, denied))
