"""N from findings: which lymph node stations are involved, and on which side."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ml.staging.record import Finding, Statement
from ml.staging.scope import Record
from ml.staging.wording import BENIGN, METASTASIS, MULTIPLE, NODE, ORGAN, PATHOLOGY, pattern, sides

# Stations of the IASLC map by number. 0 is the mediastinum as a whole, and 99 any node outside the region.
MEDIASTINUM, DISTANT = 0, 99
_NAMES = {
    1: pattern(
        "锁骨上|锁骨区|锁上|斜角肌|下颈|颈根|胸骨切迹",
        words=r"supra-?clavicular|above the (?:\w+ )?clavicle|scalene|low(?:er)? cervical",
    ),
    DISTANT: pattern(
        "腋[窝下]|腹膜后|腹[腔股]|腹主动脉旁|肝门|肝胃|肠系膜|盆腔|颈部(?!超声|彩超|b超|ct)|颌下",
        words=r"axill|retroperitone|abdominal|inguinal|mesenter|c[o]?eliac|porta hepatis|hepatic hil|hepatoduodenal"
        r"|cervical|neck\b|pelvic",
    ),
    2: pattern("上气管旁|气管旁上|最上纵隔", words=r"(?:upper|high) para-?tracheal"),
    3: pattern("血管前|气管后", words=r"prevascular|retrotracheal"),
    4: pattern(
        "(?<!支)气管[旁前]|腔静脉后|奇静脉|气管支气管",
        words=r"(?:lower )?p(?:ara|re)-?tracheal|tracheo-?bronchial|precarinal|(?:near|around) the trachea\b",
    ),
    5: pattern("主-?肺动脉窗|主动脉弓?[下窗]", words=r"sub-?aortic|aort[oi]\w*[ -]?(?:pulmonary|window)|a-?/?p window"),
    6: pattern("主动脉弓?旁", words=r"p(?:ara|eri)-?aortic|near the aorta"),
    7: pattern("隆[突凸嵴]下?", words=r"(?:sub|infra)-?carin|carinal|(?:tracheal )?bifurcation"),
    8: pattern("食[管道]旁", words=r"p(?:ara|eri)-?o?esophageal"),
    9: pattern("肺韧带", words=r"(?:pulmonary )?ligament"),
    10: pattern("肺门", words=r"(?:peri)?hil(?:ar|um|us|a)\b"),
    11: pattern(
        "叶间|支气管[旁周]|肺内(?=淋巴)|[叶段]支气管(?=淋巴)|段间",
        words=r"(?:inter|intra)?lobar|p(?:eri|ara)-? ?bronch|(?:sub)?segmental|intrapulmonary|intraparenchymal"
        r"|broncho-?pulmonary|bronchial(?= (?:lymph|node))|n1\b",
    ),
    MEDIASTINUM: pattern("纵[隔膈]", words=r"mediastin(?:al|um)|n2\b"),
}
_NAME = pattern(*(name.pattern for name in _NAMES.values()))
_ONE = r"(?:[rl] ?)?(?:1[0-4]|[1-9])(?: ?[rl]\b|[aps]\b)?"
_NUMBERED = pattern(
    rf"(?<![\d./a-z]){_ONE}(?: ?[、,/及和与+] ?第?{_ONE}){{0,12}} ?[组区站]",
    rf"\b(?:stations?|levels?)[ #:]{{0,3}}{_ONE}(?:(?:, ?| and | ?& ?){_ONE}(?!/| of| out| lymph)){{0,12}}(?!\d|\.\d)",
    r"(?<![\d./a-z])(?:(?:1[0-4]|[2-9])[rl]|[rl](?:1[0-4]|[2-9]))(?![a-z0-9])",
    rf"(?:(?<=node #)|(?<=nodes #)|(?<=\bno\.)){_ONE}(?!\d)",
)
_NUMBER = pattern(r"(?<![a-z])([rl]?) ?(\d+)(?: ?([rl])\b)?")
_OPPOSITE = r"对侧|[双两]侧?|contralateral|bilateral|both|opposite"
_SIDE_BEFORE = pattern(
    rf"({_OPPOSITE}|同侧|ipsilateral|[左右]|left|right)(?:侧|上|下|肺|第| |-sided|upper|lower|pulmonary|lung"
    rf"|side|of|the){{0,5}}$"
)
_SIDE_AFTER = pattern(
    r"(?: \w+){0,4}? (?:on|of) (?:the )?(left|right|opposite|contralateral|both)|[ ,(]{1,2}(left|right"
    r"|bilateral)\b(?! \w)"
)
_COUNT = pattern(
    r"(?<![\d./a-z#])(?<!level )(?<!station )(\d{1,2}|o) ?(?:/|of|out of) ?(\d{1,2})(?![\d/]|\.\d| ?[cm]m|[组区站rl])"
)
_INVOLVED = pattern(
    METASTASIS.pattern,
    r"见癌|癌(?:累及|浸润|细胞)|阳性|受累|受侵|累及|\(\+\)",
    words=r"positive|involv|infiltrat|inva[ds]|(?:contain|with|show)\w* (?:\w+ )?(?:tumou?r|\w*carcinoma)|replaced by",
)
_ENLARGED = pattern(
    "[肿增]大|融合|(?:代谢|摄取)(?:异常|明显)?增高|高代谢|浓聚",
    words=r"enlarg|(?:lymph)?adenopath|swollen|swelling|bulky|conglomerat|fused|fusion|avid|hypermetabolic|uptake",
)
_CLEAR = pattern(
    "未见|无|阴性|正常|不大|未及|未触及|未受|\\(-\\)|小淋巴结|短径均?(?:小于|不足|<)",
    BENIGN.pattern,
    words=r"no\b|not\b|negative|free|uninvolved|unremarkable|normal|without|none",
)
_NOT_EXAMINED = pattern(
    "未(?:行|做|查|评估|清扫|送检)|无法评[估价]|不详",
    words=r"not (?:sampled|submitted|assessed|examined|evaluated|specified)|cannot be"
    r"|no (?:lymph )?nodes? (?:\w+ )?(?:submitted|sampled)",
)
_NOT_NODAL = pattern(
    r"lymph\w*[ /-]*(?:vascular|vessel|invasion)|margin|immuno|stain|ttf|\bck ?\d|\bpage\b|切缘|脉管|免疫组化"
)
_NUMBER_INVOLVED = pattern(r"number (?:of )?(?:\w+ ){0,2}(?:involved|positive)\W{0,3}([0-9o]{1,2})\b")
_SHORT_AXIS = pattern(
    r"(?:短径|short axis)(?:(?!小于|不足|不超|未超|less|under)[^\d,<]){0,10}(\d{1,2}(?:\.\d+)?) ?(c|m|厘|毫)"
)
_SEVERAL_STATIONS = pattern("多[站组区]", words="multi-?station|multiple (?:\\w+ )?(?:stations|levels)")
_ONE_STATION = pattern("单[站组]", words="single[ -]station")


@dataclass(frozen=True)
class _Station:
    number: int
    side: str  # l, r, "opposite", or empty


@dataclass(frozen=True)
class _Mention:
    """What is said of some nodes. `sampled` means under the microscope."""

    finding: Finding
    stations: list[_Station]
    involved: bool
    sampled: bool
    text: str


@dataclass(frozen=True)
class Nodes:
    """`distant` nodes are metastases, each with whether there are several."""

    regional: list[Finding]
    distant: list[tuple[Finding, bool]]


def findings(read: Record, side: str, edition: int) -> Nodes:
    indices = read.holding(
        "淋巴|组|区|站|转移|锁骨|/|nod|lymph|ln|adenop|level|station|metasta|positive|negative|number"
    )
    mentions = [mention for index in indices for mention in _mentions(read.statements, index)]
    cleared = [each for each in mentions if each.sampled and not each.involved]
    involved = [each for each in mentions if each.involved and not _overruled(each, cleared)]
    regional, distant, mediastinal = [], [], set()
    for mention in involved:
        categories = {_category(station, side) for station in mention.stations if station.number != DISTANT}
        regional += [replace(mention.finding, value=category) for category in sorted(categories)]
        mediastinal |= {each.number for each in mention.stations if _category(each, side) == "N2"}
        if any(each.number == DISTANT for each in mention.stations) and METASTASIS.search(mention.text):
            distant.append((mention.finding, bool(MULTIPLE.search(mention.text) or "nodes" in mention.text)))
    if edition == 9:
        divided = _divide_n2(mediastinal - {MEDIASTINUM}, " ".join(each.text for each in involved))
        regional = [replace(each, value=divided) if each.value == "N2" else each for each in regional]
    unplaced = [replace(each.finding, value="N1", suspected=True) for each in involved if not each.stations]
    clear = [
        each.finding
        for each in mentions
        if not each.involved and {station.number for station in each.stations} != {DISTANT}
    ]
    return Nodes(regional or unplaced or clear, distant)


def _overruled(mention: _Mention, cleared: list[_Mention]) -> bool:
    """Nodes that were only suspected on imaging, and later found clear under the microscope."""
    if mention.sampled or not mention.finding.suspected or not cleared:
        return False
    outside_chest = any(station.number in (1, DISTANT) for station in mention.stations)
    return not outside_chest and cleared[-1].finding.start > mention.finding.start


def _divide_n2(stations: set[int], text: str) -> str:
    if len(stations) > 1 or _SEVERAL_STATIONS.search(text):
        return "N2b"
    return "N2a" if stations or _ONE_STATION.search(text) else "N2"


def _category(station: _Station, tumour_side: str) -> str:
    if station.number == DISTANT:
        return "M1"
    side = station.side or ("l" if station.number in (5, 6) else "")
    opposite = side == "opposite" or bool(side and tumour_side and side != tumour_side)
    if station.number == 1 or (opposite and station.number != 7):
        return "N3"
    return "N1" if station.number >= 10 else "N2"


def _mentions(statements: list[Statement], index: int) -> Iterator[_Mention]:
    statement = statements[index]
    text = statement.text
    counts = [match for match in _COUNT.finditer(text) if _positives(match) <= int(match[2]) > 0]
    named = NODE.search(text) or _is_bare_station(statement)
    if not (counts or named or _is_result(statement)):
        return
    heading = _heading(statements, index)
    if counts and (named or ((heading or _NUMBERED.search(text)) and not _NOT_NODAL.search(text))):
        yield from _counted(statement, counts, heading)
    elif named or (heading and _is_result(statement)):
        yield from _described(statement, heading)


def _heading(statements: list[Statement], index: int) -> str:
    """A label such as "Lymph node, level 7, biopsy:" above the result, or the start of a Chinese list of counts."""
    statement = statements[index]
    for earlier in reversed(statements[max(0, index - (8 if statement.chinese else 2)) : index]):
        if statement.chinese:
            if NODE.search(earlier.text) and statement.start - earlier.start < 160:
                return "淋巴结"
        elif _INVOLVED.search(earlier.text) or _CLEAR.search(earlier.text):
            return "lymph node" if earlier.sentence == statement.sentence and NODE.search(earlier.text) else ""
        elif NODE.search(earlier.text) or _NUMBERED.search(earlier.text):
            return earlier.text
    return ""


def _is_bare_station(statement: Statement) -> bool:
    """As in 纵隔及肺门转移, or "Station 7: positive"."""
    if statement.chinese:
        return bool(
            re.search(
                r"(?:纵[隔膈]|肺门|锁骨上|隆突下)[^,癌]{0,3}转移|锁骨上.{0,40}(?:转移|见癌)|\d[rl]?[组区站]",
                statement.text,
            )
        )
    return bool(re.search(r"\b(?:station|level)s? \d", statement.text)) and not _NOT_NODAL.search(statement.text)


def _is_result(statement: Statement) -> bool:
    text = statement.text
    if statement.chinese or not re.search("metasta|positive for|negative for|number", text):
        return False
    return "distant" not in text and not _NOT_NODAL.search(text) and not ORGAN.search(text)


def _positives(count: re.Match[str]) -> int:
    return int(count[1].replace("o", "0"))


def _counted(statement: Statement, counts: list[re.Match[str]], heading: str) -> Iterator[_Mention]:
    """Each count, such as 2/5, belongs to the stations named since the count before it."""
    text, start = statement.text, 0
    for count in counts:
        alone = len(counts) == 1
        end = len(text) if alone else count.end() + text.startswith(")", count.end())
        stations = _stations(text[start : count.start()] + " " + text[count.end() : end]) or _stations(heading)
        # Some write "5/5 nodes negative".
        all_clear = alone and count[1] == count[2] and _CLEAR.search(text) and not statement.affirmed(_INVOLVED)
        involved = _positives(count) > 0 and not all_clear
        yield _Mention(statement.finding("N0", span=(start, end)), stations, involved, True, text[start:end])
        start = end


def _described(statement: Statement, heading: str) -> Iterator[_Mention]:
    text = statement.text
    cues = [*_INVOLVED.finditer(text), *_ENLARGED.finditer(text)]
    if _NOT_EXAMINED.search(text) and not statement.hedged:
        return
    affirmed = [cue for cue in cues if not statement.denies(cue)]
    proven = any(cue.re is _INVOLVED for cue in affirmed)
    denied = any(cue.re is _INVOLVED for cue in cues) and not proven
    number = _NUMBER_INVOLVED.search(text)
    axis = _SHORT_AXIS.search(text)
    large = float(axis[1]) * (10 if axis[2] in "c厘" else 1) >= 10 if axis else bool(affirmed)
    sampled = bool(PATHOLOGY.search(text) or number or "carcinoma" in text)
    if number:
        involved = _positives(number) > 0
    elif "number" in text:
        return
    else:
        involved = proven or (large and not denied and not statement.affirmed(BENIGN))
    if involved or number or denied or axis or _CLEAR.search(text):
        suspected = involved and (statement.hedged or not proven)
        stations = _stations(text.partition(", negative")[0]) or _stations(heading)
        yield _Mention(statement.finding("N0", suspected=suspected), stations, involved, sampled, text)


def _stations(text: str) -> list[_Station]:
    # In 右肺门肿块伴淋巴结肿大 the hilum is where the tumour is.
    text = re.sub("肺门[区部旁处]?(?=见?(?:肿[块物]|占位|软组织))", "", text)
    stations = [
        _Station(next(number for number, each in _NAMES.items() if each.match(text, name.start())), _side(text, name))
        for name in _NAME.finditer(text)
    ]
    for listed in _NUMBERED.finditer(text):
        stations += [
            _Station(int(number), before or after or _side(text, listed))
            for before, number, after in _NUMBER.findall(listed[0])
        ]
    if re.search(r"\bcontralateral (?:lymph|nod)|对侧淋巴", text):
        stations.append(_Station(MEDIASTINUM, "opposite"))
    return stations


def _side(text: str, station: re.Match[str]) -> str:
    match = _SIDE_BEFORE.search(text[max(0, station.start() - 28) : station.start()]) or _SIDE_AFTER.match(
        text, station.end()
    )
    word = match[match.lastindex or 0] if match else ""
    return "opposite" if re.fullmatch(_OPPOSITE, word) else next(iter(sides(word)), "")
