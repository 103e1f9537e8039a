"""The size of the primary tumour, told apart from the sizes of other lesions, of specimens and from distances."""

import re
from dataclasses import dataclass

from ml.staging.record import Finding, Statement
from ml.staging.scope import Record
from ml.staging.wording import BENIGN, CANCER, LUNG, MASS, METASTASIS, NODE, NODULE, ORGAN, PATHOLOGY, pattern

LARGEST_PLAUSIBLE_MM = 250
# How many characters before its size a thing may be named.
FARTHEST_NOUN = 200
# The upper limit of each category in millimetres, then the category above them all.
_SINCE_8 = (((10, "T1a"), (20, "T1b"), (30, "T1c"), (40, "T2a"), (50, "T2b"), (70, "T3")), "T4")
_LIMITS = {
    6: (((30, "T1"),), "T2"),
    7: (((20, "T1a"), (30, "T1b"), (50, "T2a"), (70, "T2b")), "T3"),
    8: _SINCE_8,
    9: _SINCE_8,
}

_NUMBER = r"(?:\d{1,3}(?: ?\. ?\d{1,2}|,\d(?!\d))?|(?<= )\.\d)"
_UNIT = r"(?:[ce]m|mm|厘米|毫米|公分|㎝|㎜|centimet(?:er|re)s?|millimet(?:er|re)s?)"
_MEASURE = pattern(
    rf"(?<![\d.])(?<!\d[a-z])(?:{_NUMBER} ?{_UNIT}? {{0,2}}(?:[x×*✕╳~-]|by"
    rf"|乘) {{0,2}}){{0,2}}{_NUMBER}[ -]{{0,2}}{_UNIT}"
    r"(?![a-wyz])",
    r"(?<=[径约小为达])[一二两三四五六七八九十](?:点[一二三四五六七八九])?(?:厘米|公分)",
    rf"\(cm\)[ :]{{1,3}}{_NUMBER}(?![\d.]| ?[xc])",
)
_DIMENSION = pattern(rf"({_NUMBER}|[一二两三四五六七八九十](?:点.)?)[ -]{{0,2}}({_UNIT})?")
_DIGITS = str.maketrans(dict(zip("一二两三四五六七八九点,", "1223456789..", strict=True)) | {"十": "10", " ": ""})

_TUMOUR = pattern(MASS.pattern, CANCER.pattern, NODULE.pattern)
_OTHER = pattern(
    NODE.pattern,
    "标本|切除肺|肺叶(?:切除|一|大小|组织)|肺组织|组织[一两]|切缘|断端|积液|胸水|囊肿|[大气]泡|肺大疱"
    "|空洞(?=[,直大约])|短径|壁厚|厚约|层厚|切口",
    words=r"specimen|margins?\b(?<!ed margin)(?<!ed margins)|fragment|tissue\b(?! (?:mass|density|lesion))|wedge|stapl"
    r"|lobectomy|pneumonectomy|weigh|grams?\b|\d+ ?g\b|effusion|cyst\b|bulla|bleb|short axis|segment of|portion of"
    r"|piece|area of|pucker|cassette|lobe of lung",
)
_NOUN = pattern(f"(?P<other>{_OTHER.pattern})", f"(?P<tumour>{_TUMOUR.pattern})")
_ENDS_PHRASE = pattern(
    r"[:()]|^ *,? *(?:in (?!diameter|size|greatest|max)|and\b)",
    words=r"from|located|with|which|that|of|is|are|contain|show|reveal|display",
)
_ENDS_CHINESE_PHRASE = pattern("[, 、伴并及侧门隔侵]")
_DISTANCE_BEFORE = pattern(
    r"距[^,]{0,16}$|(?:原(?![发位])|前片|既往|此前|前次|上次|由|从)[^,现至到]{0,8}$",
    r"\b(?:distance|closest|within|previously|prior|from)\b[^,:]{0,6}$|\bdistance[^,]{0,60}$",
    r"(?:[<>≤≥]=?|than|(?<!up )to)\s*$",
)
_DISTANCE_AFTER = pattern(
    r"\.? ?(?:处|以[上下内])",
    r"\.? +(?:from|away|distal|proximal|of the|to the|beneath|below|above|or (?:less|more)|in (?:length|thick)|long\b"
    r"(?! axis| diam)|thick|deep)",
)
_ANOTHER = pattern(
    "另|其余|余肺|卫星|子灶|对侧|[双两]肺|散在",
    words=r"another|additional|second|separate|satellite|other|contralateral|both lungs|scattered|smaller",
)
_INVASIVE_PART = pattern(
    r"(?:实性(?:成分|部分|区)|浸润(?:灶|成分|范围|性成分))[^,]{0,10}$",
    r"\b(?:solid (?:component|part|portion)|invasive (?:component|size|focus|tumou?r size))[^,]{0,32}$",
)
_INVASIVE_PART_AFTER = pattern(r" (?:solid|invasive) (?:component|part|portion)")
_LABELLED = pattern(r"tumou?r (?:size|dimension|diameter)|size of (?:the )?tumou?r|(?:肿瘤|肿物|癌灶)(?:大小|最大径)")


@dataclass(frozen=True, order=True)
class _Size:
    """Sorts by how surely it is the size that the standard asks for, and then by size."""

    credit: tuple[bool, ...]
    millimetres: float
    order: int


def by_size(read: Record, edition: int) -> Finding | None:
    pathology = PATHOLOGY.search(read.text)
    sizes: dict[_Size, tuple[Statement, re.Match[str]]] = {}
    for index in read.holding("cm|mm| em|0em|5em|米|公分|㎝|㎜|imet"):
        statement = read.statements[index]
        for match in _MEASURE.finditer(statement.text):
            start = statement.start + match.start()
            # A label or a lesion may be named just before the statement that measures it.
            opening = statement.sentence
            if index and (statement.chinese or _is_bare(statement, match)):
                opening = min(opening, read.statements[index - 1].start)
            before, after = read.text[max(opening, start - FARTHEST_NOUN) : start], statement.text[match.end() :]
            millimetres = _millimetres(match[0])
            if not 0 < millimetres <= LARGEST_PLAUSIBLE_MM or not _measures_tumour(before, after, statement):
                continue
            if _is_another_lesion(statement, match):
                continue
            credit = (
                not _ANOTHER.search(statement.text, 0, match.start()),
                bool(pathology and pathology.start() < start),
                edition >= 8 and bool(_INVASIVE_PART.search(before[-60:]) or _INVASIVE_PART_AFTER.match(after)),
                bool(_LABELLED.search(before[-70:])),
                bool(MASS.search(statement.text) or CANCER.search(statement.text)),
            )
            sizes[_Size(credit, millimetres, -start)] = statement, match
    if not sizes:
        return None
    best = max(sizes)
    statement, match = sizes[best]
    limits, above = _LIMITS[edition]
    category = next((category for limit, category in limits if best.millimetres <= limit), above)
    return statement.finding(category, suspected=not best.credit[0], span=match.span())


def _is_bare(statement: Statement, match: re.Match[str]) -> bool:
    return not _NOUN.search(statement.text, 0, match.start()) and not ORGAN.search(statement.text)


def _millimetres(measure: str) -> float:
    """The greatest dimension. One without a unit takes the last unit."""
    dimensions = _DIMENSION.findall(measure)
    return max(
        round(
            float(number.translate(_DIGITS)) * (1 if (unit or dimensions[-1][1]).startswith(("m", "毫", "㎜")) else 10),
            2,
        )
        for number, unit in dimensions
    )


def _measures_tumour(before: str, after: str, statement: Statement) -> bool:
    if _DISTANCE_BEFORE.search(before[-80:]) or _DISTANCE_AFTER.match(after):
        return False
    # In "a 3 cm firm mass" and 3cm的肿块 the noun follows.
    noun = _NOUN.search(after[: 8 if statement.chinese else 70])
    if (
        not noun
        or _ENDS_PHRASE.search(after[: noun.start()])
        or (statement.chinese and _ENDS_CHINESE_PHRASE.search(after[: noun.start()].lstrip()))
    ):
        noun = next(reversed(list(_NOUN.finditer(before))), None)
    if not noun or noun["other"]:
        return False
    if noun[0] in ("原发灶", "primary"):
        return True
    organs, lungs = list(ORGAN.finditer(before)), list(LUNG.finditer(before))
    if organs and not (lungs and lungs[-1].start() > organs[-1].start()):
        # An organ that the tumour invades is not where the tumour is.
        return bool(lungs) and not _TUMOUR.search(before, organs[-1].end())
    return True


def _is_another_lesion(statement: Statement, match: re.Match[str]) -> bool:
    text = statement.text
    if "锁骨上" in text[: match.start()] and not LUNG.search(text):
        return True
    if not LUNG.search(text) and not _LABELLED.search(text) and (organ := ORGAN.search(text)):
        return not MASS.search(text, 0, organ.start()) or bool(METASTASIS.search(text))
    if NODE.search(text, 0, match.start()) and not LUNG.search(text.replace("肺门", "")) and not _LABELLED.search(text):
        return True
    if statement.affirmed(METASTASIS) and not MASS.search(text) and not CANCER.search(text):
        return True
    return bool(statement.affirmed(BENIGN)) and not statement.affirmed(CANCER) and not MASS.search(text)
