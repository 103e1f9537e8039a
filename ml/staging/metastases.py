"""M from findings. Separate nodules in the lung are read here too, since their place makes them T3, T4 or M1a."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ml.staging.record import Finding, Statement
from ml.staging.scope import Record
from ml.staging.tumour import Site
from ml.staging.wording import (
    BENIGN,
    BODY_PART,
    CANCER,
    LUNG,
    MASS,
    METASTASIS,
    MULTIPLE,
    NODE,
    NODULE,
    ORGAN,
    ORGANS,
    lobes,
    pattern,
    sides,
)

# The category in the 6th edition, and in later ones.
_IN_CHEST = {
    "same lobe": ("T4", "T3"),
    "same lung": ("M1", "T4"),
    "other lung": ("M1", "M1a"),
    "lining": ("T4", "M1a"),
}

_OF_SPREAD = (
    "转移|播散|种植|继发|癌|积液|胸水|结节|灶|破坏|met|dissemin|carcinomato|secondar|spread|effusion|fluid"
    "|centesis|nodul|satellite"
    "|lytic|implant|seeding|deposit|biops|distant"
)
_FLUID = pattern(
    "胸腔积液|胸水|心包腔?积液|胸腔穿刺", words=r"(?:pleural|pericardial) (?:effusion|fluid)|thoracentesis"
)
_MALIGNANT_FLUID = pattern(
    "[恶癌]性(?=[左右双]?侧?(?:胸|心包))|(?:癌|肿瘤|恶性)细胞|[见为示][^,]{0,4}癌|(?:细胞学"
    "|病理)[^,]{0,3}阳性|考虑为?[恶癌]性|转移",
    words=r"malignant|(?:tumou?r|cancer|\w*carcinoma) cells|positive|(?:show|reveal|confirm)\w* (?:\w+ )?\w*carcinoma",
)
_LINING = pattern(
    "(?:胸膜|心包)(?![下凹牵侵受腔]|积液)(?:(?!侵|累及|淋巴)[^,]){0,14}(?:,[^,]{0,8})?(?:转移|播散|种植)"
    "|癌性胸膜炎|胸膜继发|转移至(?:胸膜|心包)"
    "|胸膜(?:结节)?活检[^,]{0,10}癌",
    words=r"(?:pleural|pericardial) (?:and \w+ )?(?:metasta|disseminat|carcinomatosis|implant|seeding|deposit)"
    r"|(?:pleural|pericardial) (?:nodul|thicken)[^.]{0,70}(?:metasta|disseminat)"
    r"|(?:metasta|disseminat)\w+ (?:\w+ )?(?:to|in|of|on|along) (?:the )?(?:\w+ )?(?:pleura|pericardium)\b"
    r"|carcinomatous pleur|pleura\b[^:]{0,24}biops[^:]{0,16}:[^:]{0,40}carcinoma",
)
_LINING_NODULES = pattern("(?:胸膜|心包)上?(?:可?见)?(?:多发|弥漫)性?结节", words=r"(?:multiple )?pleural nodules")
_IN_LUNG = pattern(
    "(?:肺|叶)内?(?:多发性?|弥漫性?|广泛|散在)?(?:[、及和][^,癌]{1,12})?转移|卫星[灶结]|子灶|癌结节",
    words=r"(?:(?:intra)?pulmonary|lung) metasta|satellite|(?:separate|secondary|additional|other) tumou?r nodule"
    r"|metasta\w+ (?:\w+ )?(?:to|in) (?:the )?(?:\w+ ){0,3}(?:lungs?|lobe)\b",
)
_SECOND_NODULE = pattern(
    "(?:同一?肺?叶|同侧|对侧|另一肺?叶|不同肺?叶)[^,]{0,12}(?:结节|病灶)",
    words=r"(?:separate|second|another|additional) (?:[\w.]+ ){0,3}nodule",
)
_OTHER_LUNG = pattern("对侧|[双两]侧?肺", words=r"contralateral|opposite|both (?:\w+ )?(?:lung|lobes)|bilateral")
_OTHER_LOBE = pattern("不同肺?叶|另一肺?叶|其[他它]肺?叶", words=r"(?:different|another|other) (?:\w+ )?lobe")
_SAME_LOBE = pattern("同一?肺?叶", words=r"same (?:\w+ )?lobe")
_ANYWHERE = pattern(
    "远[处端隔][^,]{0,6}转移|全身[^,]{0,4}转移|(?:多处|广泛|多器官|多脏器)转移|其[他它](?:部位|脏器|器官)[^,]{0,6}转移",
    words=r"(?:distant|extrathoracic|widespread) (?:\w+ )?(?:metasta\w+|spread|disease)\b(?! *[(:])",
)
_BONE_DESTROYED = pattern("骨质?破坏", words=r"(?:osteo)?lytic (?:\w+ )?lesion")
_DIRECTLY = pattern("侵|累及|邻近|相邻|局部|肋", words=r"inva[ds]|infiltrat|exten[ds]|adjacent|ribs?\b")
_BIOPSY = pattern(r"(?:活检|穿刺|病理)[^,]{0,10}癌")
_BENIGN_NEXT = pattern(rf"[a-z]*[ 脏内部]?(?:多发|小)?(?:{BENIGN.pattern}|未见|无|正常)")
_SINGLE = pattern("单发|孤立|单个|一[个枚处]|寡转移", words=r"single|solitary|isolated")
_BONE_NAME = pattern(
    "[肋髂股肱胸颅耻坐骶]骨|肩胛|骨盆|[颈胸腰]\\d{0,2}椎",
    words=r"rib|femur|humer|scapula|ili[ua]|sacr|stern|skull|vertebra|spine",
)


@dataclass(frozen=True)
class _Deposit:
    finding: Finding
    organ: str
    several: bool


def findings(read: Record, primary: Site, distant_nodes: list[tuple[Finding, bool]], edition: int) -> list[Finding]:
    found, clear = [], []
    deposits = [_Deposit(finding, "nodes", several) for finding, several in distant_nodes]
    for index in read.holding(_OF_SPREAD):
        statement = read.statements[index]
        previous = _subject_before(read.statements, index)
        for place, unsure in _in_chest(statement, primary):
            found.append(statement.finding(_IN_CHEST[place][edition > 6], suspected=unsure or statement.hedged))
        deposits += _outside_chest(statement, previous)
        if (anywhere := _ANYWHERE.search(statement.text)) and statement.denies(anywhere):
            clear.append(statement.finding("M0"))
    named = [each for each in deposits if each.organ]
    category = _category(named, edition) if named else "M1"
    found += [replace(each.finding, value=category) for each in named or deposits]
    return found if any(each.category == "M" for each in found) else found + clear


def _subject_before(statements: list[Statement], index: int) -> Statement | None:
    """The statement before this one, or the one that it continues."""
    earlier = statements[max(0, index - 2) : index]
    named = (
        each for each in reversed(earlier) if each.sentence == earlier[-1].sentence and BODY_PART.search(each.text)
    )
    return next(named, None)


def _category(deposits: list[_Deposit], edition: int) -> str:
    organs = {each.organ for each in deposits}
    if edition < 8:
        return "M1" if edition == 6 else "M1b"
    if len(organs) == 1 and not any(each.several for each in deposits):
        return "M1b"
    return "M1c" if edition == 8 else "M1c1" if len(organs) == 1 else "M1c2"


def _in_chest(statement: Statement, primary: Site) -> Iterator[tuple[str, bool]]:
    """Each place of spread, and whether it is only a guess."""
    text = statement.text
    lining = _LINING.search(text)
    if (lining and not statement.denies(lining)) or (_FLUID.search(text) and _is_malignant_fluid(statement)):
        yield "lining", False
    elif statement.affirmed(_LINING_NODULES) and not BENIGN.search(text) and not lining:
        yield "lining", True
    if spread := statement.affirmed(_IN_LUNG):
        if not re.search(r"lung metasta\w+ (?:to|in) |metastatic (?:\w+ )?\w*carcinoma", text):
            yield _place_in_lung(_after_primary(text, spread), primary)
    elif (nodule := NODULE.search(text)) and not NODE.search(text) and not ORGAN.search(text) and not lining:
        if statement.affirmed(METASTASIS) and (LUNG.search(text) or "nodul" in text):
            # A nodule that may as well be benign, or is merely to be watched, does not move the stage.
            if not statement.affirmed(BENIGN):
                yield _place_in_lung(_after_primary(text, nodule), primary)
        elif statement.affirmed(_SECOND_NODULE) and not BENIGN.search(text):
            place, _ = _place_in_lung(_after_primary(text, nodule), primary)
            if CANCER.search(text) or _SAME_LOBE.search(text):
                yield place, not CANCER.search(text, nodule.start() - 2)


def _is_malignant_fluid(statement: Statement) -> bool:
    cue = statement.affirmed(_MALIGNANT_FLUID)
    if cue and cue[0] == "转移":
        # In 骨转移伴胸腔积液 the fluid is not said to be malignant.
        fluid = next(_FLUID.finditer(statement.text))
        return fluid.end() <= cue.start() and not BODY_PART.search(statement.text, fluid.end(), cue.start())
    return bool(cue)


def _after_primary(text: str, spread: re.Match[str]) -> str:
    """In 右肺癌伴左肺转移 only the second place is that of the nodule."""
    named = [m.end() for wording in (CANCER, MASS) for m in wording.finditer(text, 0, spread.start())]
    rest = text[max(named, default=0) :]
    return rest if LUNG.search(rest) else text


def _place_in_lung(text: str, primary: Site) -> tuple[str, bool]:
    named_sides, named_lobes = set(sides(text)), set(lobes(text))
    if _OTHER_LUNG.search(text) or (primary.side and named_sides - {primary.side}):
        return "other lung", False
    if _SAME_LOBE.search(text):
        return "same lobe", False
    if _OTHER_LOBE.search(text) or (primary.lobe and named_lobes - {primary.lobe}):
        return "same lung", False
    return "same lobe", not (primary.lobe and named_lobes) and not re.search("卫星|satellite", text)


def _outside_chest(statement: Statement, previous: Statement | None) -> list[_Deposit]:
    text = statement.text
    spread = statement.affirmed(METASTASIS)
    if not spread:
        if statement.chinese and ORGAN.search(text[:8]) and not LUNG.search(text[:8]):
            spread = statement.affirmed(_BIOPSY)
        if (
            not spread
            and statement.affirmed(_BONE_DESTROYED)
            and not _DIRECTLY.search(text)
            and not BENIGN.search(text)
        ):
            return [_Deposit(statement.finding("M1", suspected=True), "bone", bool(MULTIPLE.search(text)))]
    if not spread:
        return []
    finding = statement.finding("M1", suspected=statement.hedged)
    if previous and not BODY_PART.search(text) and not NODE.search(text) and not _ANYWHERE.search(text):
        # "Nodules in the liver. Metastasis is suspected."
        if NODE.search(previous.text) or LUNG.search(previous.text) or not _describes_lesion(previous):
            return []
        text, finding = f"{previous.text} {text}", replace(finding, start=previous.finding("M1").start)
    deposits = [
        _Deposit(finding, organ, _several(text, organ))
        for organ, wording in ORGANS.items()
        if any(_is_site(text, match) for match in wording.finditer(text))
    ]
    # Alone on its line, "Distant metastasis" is a heading.
    if not deposits and statement.affirmed(_ANYWHERE) and (statement.chinese or len(text.split()) > 3):
        return [_Deposit(finding, "", True)]
    return deposits


def _describes_lesion(statement: Statement) -> bool:
    return bool(
        statement.affirmed(NODULE) or statement.affirmed(MASS) or re.search("biops|resect|excision", statement.text)
    )


def _is_site(text: str, organ: re.Match[str]) -> bool:
    invaded = re.search(
        r"(?:侵[犯及]|累及|invad\w+|invasion|continuous with|contact with)[^,伴并]{0,14}$", text[: organ.start()]
    )
    return not invaded and not _BENIGN_NEXT.match(text, organ.end())


def _several(text: str, organ: str) -> bool:
    if organ == "bone" and len(set(_BONE_NAME.findall(text))) > 1:
        return True
    # In 纵隔多发淋巴结及肝转移 it is the nodes that are many.
    own = text[node.end() :] if (node := NODE.search(text)) and ORGAN.search(text, node.end()) else text
    return not _SINGLE.search(own) and bool(
        MULTIPLE.search(own) or re.search(r"metastases|lesions|nodules|\bmets\b", own)
    )
