"""T from findings: where the tumour is, how large it is and what it invades."""

import re
from dataclasses import dataclass

from ml.staging import groups
from ml.staging.record import Finding, Statement
from ml.staging.scope import Record
from ml.staging.size import by_size
from ml.staging.wording import CANCER, LUNG, MASS, METASTASIS, NODE, NODULE, lobes, pattern, sides

_STRUCTURES = {
    "parietal": pattern(
        "壁层胸膜|纵[隔膈]胸膜|胸壁|肋骨|[0-9前后]肋|肋间肌|膈神经|心包(?![内腔积])|奇静脉|星状神经节|胸神经根",
        words=r"parietal pleura|mediastinal pleura|chest ?wall|thoracic wall|ribs?\b|intercostal musc|phrenic nerve"
        r"|pericardi(?:um|al(?! (?:eff|fluid)))|azygos vein|stellate gang",
    ),
    "diaphragm": pattern("膈肌|横膈", words="(?:hemi)?diaphragm(?!atic (?:pleura|surface))"),
    "central": pattern(
        "纵[隔膈](?![内窗旁淋及、和]|[0-9]|肿大|多发)|心脏|心[房室肌]|左房|大血管"
        "|主动脉(?![旁窗弓下]{1,2}淋)|[上下]腔静脉|肺动脉主?干|主肺动脉(?!窗)"
        "|心包内[^,]{0,4}脉|(?<!支)气管(?![旁前镜])|隆[突嵴凸](?!下)|喉返神经|食[管道](?!旁)|椎体|[胸脊]椎"
        "|椎管|臂丛|锁骨下[动静]脉|胸腺|迷走神经",
        words=r"mediastinum|mediastinal(?= (?:fat|invasion|infiltration|soft|structure|and chest))|heart|atrium|myocard"
        r"|(?:great|major(?: blood)?) vessel|aorta\b|aortic (?:arch|wall|invasion)|vena cava|svc\b|pulmonary trunk"
        r"|main (?:trunk of the (?:\w+ )?)?pulmonary arter|trachea\b|tracheal (?:bifurcation|invasion|wall)"
        r"|carina\b|recurrent (?:laryngeal )?nerve"
        r"|o?esophag(?:us|eal invasion)|vertebra|spine\b|spinal canal|brachial plexus|subclavian|thymus|vagus",
    ),
    "visceral": pattern(
        "[脏肺]层?胸膜|肺膜|叶间[裂胸]|胸膜(?![下腔])|主支气管|相邻肺叶|邻近肺叶",
        words=r"visceral pleura|pleura(?:l(?! (?:eff|fluid|margin|inden|retrac|thick)))?\b|fissure|adjacent lobe"
        r"|main(?: ?stem)? bronch",
    ),
}
_STRUCTURE = pattern(*(f"(?P<{name}>{structure.pattern})" for name, structure in _STRUCTURES.items()))
_INVADES = pattern(
    "侵[犯及入袭透出]?|累及|受累|浸润(?!性|癌|灶|型)|突破|穿透|包绕|包埋|长入|跨越?",
    words=r"invad|invasion|infiltrat(?!ive)|involv|encas|penetrat|erod|ero[ds]ion|cross(?:es|ing)|uninvolved|extent:"
    r"|(?:exten[ds]|expan[ds]|protrud|grow)\w* (?:\w+ly )?(?:into|through|across)",
)
_ONLY_NEAR = pattern(
    "紧[贴邻靠]|贴近|靠近|毗邻|距|牵拉|推[移挤]|压迫|凹陷|伴",
    words=r"abut|contact|close to|near|adjacent to|from|distal to|approach|compress|displac|up to|margin"
    r"|lymph|vascular",
)
_NO_OBJECT = pattern(r"\w*(?: +(?:is|are) +\w+)?[ ,]*$")
_DEFINITION = pattern(
    r"any of the following|; or |\(s\)|or less in|greatest dimension,? surrounded|tumou?r of any size|\bor tumou?r\b"
)
_OF_EXTENT = (
    "侵|累|浸润|突破|穿透|包绕|包埋|长入|跨|主支气管|阻塞|不张|inva|infiltr|invol|encas|penetr|ero|cross"
    "|exten|expan|protru"
    "|grow|pl1|pl2|pl3|pl 1|pl 2|pl 3|main|obstruct|atelect|collaps"
)
_PLEURAL_GRADE = pattern(r"\bpl ?([123])\b")
_IN_MAIN_BRONCHUS = pattern(
    "主支气管[^,]{0,8}(?:新生物|肿[物块瘤]|占位|截断|闭塞|阻塞)|位于[左右]?侧?主支气管",
    words=r"(?:in|at|of|obstruct\w*)(?: \w+){0,4} the (?:left |right )?main(?: ?stem)? bronchus",
)
_OBSTRUCTION = pattern(
    "阻塞性(?:肺炎|炎症|肺不张|改变)|肺不张|叶不张", words=r"(?:post-?)?obstructive pneumon|atelecta|collapse"
)
_NOT_BY_TUMOUR = pattern(
    "压迫性|压缩性|外压|盘状|积液|节段性",
    words=r"compress|passive|depend[ae]nt|linear|plate|subsegment|bas(?:al|ilar)|bibas|effusion|focal|mild",
)
_WHOLE_LUNG = pattern("全肺|一侧肺", words=r"(?:entire|whole) (?:\w+ )?lung")
_IN_SITU = pattern("原位[腺鳞]?癌", r"carcinoma[ ,-]+in[ -]situ", words=r"ais\b")
_MINIMALLY_INVASIVE = pattern("微小?浸润性?肺?腺癌", words=r"mia\b|minimally invasive (?:\w+ )?adenocarcinoma")
_INVASIVE = pattern(
    "(?<![微小])浸润性[^,]{0,4}癌|[高中低]分化|[伴旁][^,]{0,4}原位",
    r"(?<!minimally )\binvasive (?:[\w-]+ ){0,3}\w*carcinoma|differentiated|grade [1-4]",
)


@dataclass(frozen=True)
class Site:
    """Where the primary tumour is. Either part is empty when the record does not say."""

    side: str
    lobe: str


def site(read: Record) -> Site:
    sided = (read.statements[index] for index in read.holding("左|右|left|right|rul|rml|rll|lul|lll"))
    placed = [each for each in sided if LUNG.search(each.text) and sides(each.text)]
    primary = [each for each in placed if not NODE.search(each.text) and not METASTASIS.search(each.text)]
    candidates = [
        *(each for each in placed if _opens_with_cancer(each)),
        *(each for each in primary if each.affirmed(CANCER) or each.affirmed(MASS)),
        *(each for each in primary if each.affirmed(NODULE)),
        *primary,
    ]
    if not candidates:
        return Site("", "")
    side = sides(candidates[0].text)[0]
    named = (lobe for each in candidates if sides(each.text)[0] == side for lobe in lobes(each.text))
    return Site(side, next(named, ""))


def findings(read: Record, edition: int) -> list[Finding]:
    size = by_size(read, edition)
    found = [finding for index in read.holding(_OF_EXTENT) for finding in _extent(read.statements[index], edition)]
    early = _early(read, edition)
    if early and not found and not (size and groups.rank(size.value) >= groups.rank("T2")):
        return [early]
    return [size, *found] if size else found


def _opens_with_cancer(statement: Statement) -> bool:
    """As in 右肺癌伴左肺门淋巴结转移."""
    cancer, node = statement.affirmed(MASS) or statement.affirmed(CANCER), NODE.search(statement.text)
    return bool(cancer and (not node or cancer.start() < node.start()) and sides(statement.text[: cancer.start()]))


def _early(read: Record, edition: int) -> Finding | None:
    for wording, category in ((_MINIMALLY_INVASIVE, "T1mi"), (_IN_SITU, "Tis")):
        for statement in (read.statements[index] for index in read.holding("原位|微|situ|ais|mia|minimally")):
            if (match := statement.affirmed(wording)) and not read.affirms(_INVASIVE):
                value = groups.in_edition(category, edition) or category
                return statement.finding(value, suspected=statement.hedged, span=match.span())
    return None


def _extent(statement: Statement, edition: int) -> list[Finding]:
    text = statement.text
    verbs = list(_INVADES.finditer(text))
    t2 = "T2" if edition == 6 else "T2a"
    categories = {"visceral": t2, "parietal": "T3", "diaphragm": "T3" if edition < 8 else "T4", "central": "T4"}
    found = []
    for structure in _STRUCTURE.finditer(text) if verbs else ():
        verb = _verb_of(structure, verbs, statement)
        if verb and verb[0] != "uninvolved" and not statement.denies(verb) and not statement.denies(structure):
            span = min(verb.start(), structure.start()), _word_end(text, max(verb.end(), structure.end()))
            found.append((categories[structure.lastgroup or ""], span))
    if grade := statement.affirmed(_PLEURAL_GRADE):
        found.append(("T3" if grade[1] == "3" else t2, grade.span()))
    if (bronchus := statement.affirmed(_IN_MAIN_BRONCHUS)) and "margin" not in text:
        found.append((t2, bronchus.span()))
    if (obstruction := statement.affirmed(_OBSTRUCTION)) and not _NOT_BY_TUMOUR.search(text):
        found.append(
            (
                "T3" if edition < 8 and _WHOLE_LUNG.search(text) else t2,
                (obstruction.start(), _word_end(text, obstruction.end())),
            )
        )
    # Report templates quote the definition of a category, with everything that it might have meant.
    if not found or _DEFINITION.search(text):
        return []
    return [statement.finding(value, suspected=statement.hedged, span=span) for value, span in found]


def _verb_of(structure: re.Match[str], verbs: list[re.Match[str]], statement: Statement) -> re.Match[str] | None:
    """The verb that applies to a structure, as in "invades X", "X invasion" or "abuts X, suggesting invasion"."""
    text = statement.text
    start, end = statement.clause(structure.start())
    if NODE.search(text, structure.end(), min(end, structure.end() + (8 if statement.chinese else 24))):
        return None
    following = next((verb for verb in verbs if verb.start() >= structure.end()), None)
    preceding = next((verb for verb in reversed(verbs) if start <= verb.start() < structure.start()), None)
    if following and following.start() < end:
        gap = text[structure.end() : following.start()]
        close = len(gap) <= 8 if statement.chinese else len(gap.split()) <= 4 and "," not in gap
        takes_object = _STRUCTURE.search(text, following.end(), following.end() + (6 if statement.chinese else 20))
        if close and not takes_object and not _ONLY_NEAR.search(gap):
            return following
    if preceding and not _ONLY_NEAR.search(text, preceding.end(), structure.start()):
        return (
            preceding
            if structure.start() - preceding.end() < 90 and not NODE.search(text, start, structure.start())
            else None
        )
    if following and statement.hedged and _NO_OBJECT.match(text, following.end()) and not NODE.search(text):
        return (
            None
            if _STRUCTURE.search(text, max(structure.end(), following.start() - 24), following.start())
            else following
        )
    return None


def _word_end(text: str, position: int) -> int:
    return len(text) - len(text[position:].lstrip("abcdefghijklmnopqrstuvwxyz"))
