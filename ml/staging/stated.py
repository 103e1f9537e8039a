"""The TNM categories, stage and edition that a record states outright."""

import re
from dataclasses import dataclass

from ml.staging import groups
from ml.staging.record import Finding
from ml.staging.scope import Record
from ml.staging.wording import is_chinese, pattern

# Typists and scanners write O for 0, and l or I for 1.
_PREFIX = r"(?:[yr] ?)?[cp]|[yr]"
_T = r"t ?(?P<t>is|[1li] ?(?:mi|[ab])|[1li]c|1 c(?!n)|2 ?[ab]|[0-4xoli])"
_N = r"n ?(?P<n>2[ab]|[0-3xoli])"
_M = r"m ?(?P<m>[1li] ?c[12]|[1li] ?[abc](?![a-z])|[01xoli])"
_GAP = r"(?: ?\([^()]{0,24}\)|,? ?nos\b|,? ?p?[vlg] ?[0-4x]\b|[\s,.;、/'-]){0,6}"
_END = r"(?![0-9])(?!(?![rgv][0-4ox]|i{1,3}[abcv]?\b|stage)[a-z])"
_CHAIN = pattern(
    rf"(?=[yrcpt])(?:(?<![a-z])|(?<=tnm)|(?<=stage))(?P<prefix>(?:{_PREFIX}) ?)?{_T}{_GAP}(?:{_PREFIX})?{_N}"
    rf"(?:{_GAP}(?:{_PREFIX})?{_M})?{_END}"
)
_ALONE = pattern(rf"(?=[yrcptnm])(?<![a-z0-9])(?P<prefix>{_PREFIX}|p )?(?:{_T}|{_N}|{_M})(?![a-z0-9]|[-/.]\d)")
_INTRODUCES = pattern(
    r"(?:分期|[tnm]期|考虑|符合|属于?|提示|stag(?:e|ed|ing)|categor[yi]\w*|tnm|considered|suggest\w*|consistent with"
    r"|equivalent to|corresponding to|\(p?[tnm]\)|tumou?r:|nodes:|metastasis:|(?:pathologic"
    r"|clinic)al [tnm])(?: as| is| to be|为)?[ :.(]*$",
    r"\($",
)
_SOMETHING_ELSE = pattern(
    r" ?(?:椎|水平|信号|加权|淋巴结|站|组|-?weighted|signal|vertebra|level|lymph|node|station|if\b|[-~]t?\d)"
)
_NUMERAL = r"(?P<numeral>iv|[il]{1,3}|[ⅠⅡⅢⅣⅰⅱⅲⅳ]|[0-4一二三四])"
_LETTER = r"(?: ?(?P<letter>a ?[123](?![0-9.])|[abc]))?"
_STAGE = pattern(
    rf"(?<![a-z0-9第]){_NUMERAL}{_LETTER} ?期",
    # Named groups cannot repeat, so the English form has its own.
    rf"(?:\b[cp]?stage(?: group(?:ing)?)?|分期)(?: ?\([a-z ]{{1,12}}\))?(?: is|为)?[ :]{{0,3}}[cp]?"
    rf"{_NUMERAL.replace('<numeral>', '<numeral2>')}{_LETTER.replace('<letter>', '<letter2>')}(?![a-z0-9]|\.\d)",
)
_AFTER_CHAIN = pattern(rf"[ ,(]{{0,3}}(?P<numeral>iv|i{{1,3}}|[ⅠⅡⅢⅣⅰⅱⅲⅳ]){_LETTER}(?![a-z0-9])")
_STAGE_OF_SOMETHING_ELSE = pattern(
    "(?:高血压|肾病|肾脏病|肾功能不全|肾衰竭?|压疮|褥疮|[尘矽]肺|糖尿病|病变|梅毒|慢阻肺|内痔|切口|愈合|ckd"
    "|copd|gold|kidney disease"
    r"|hypertension|ulcer|sarcoidosis)[^,。;.癌]{0,8}$",
    r"(?:并?非|不是|排除|不考虑|\bnot) ?$",
)
_NOT_A_STAGE = pattern(
    r" ?(?:临床[试研]|试验|研究|愈合|缝合|手术|切除|压疮|高血压|ckd|copd|chronic kidney|kidney|renal|pressure|hypert)"
)
_NUMERALS = {
    written: stage
    for stage, forms in zip(groups.STAGES, ("i1一Ⅰⅰ", "2二Ⅱⅱ", "3三Ⅲⅲ", "4四Ⅳⅳ"), strict=True)
    for written in (*forms, stage.lower())
} | {"0": "0"}
_EDITION = pattern(
    r"(?:ajcc|uicc|iaslc|tnm|分期)[^。;\n]{0,12}?第? ?([6-9六七八九]) ?(?:版|th)",
    r"第?([6-9六七八九]) ?(?:版|th ed\w*)[ .,(]{0,3}(?:肺癌)?(?:ajcc|uicc|iaslc|tnm|分期)",
    r"\(第([6-9六七八九])版\)",
)
_PATHOLOGICAL = pattern(r"(?:术后|病理|patholog)[^,。;\n]{0,14}$")


@dataclass(frozen=True)
class Stated:
    """A stated category or stage. Where several are stated, the higher `authority` wins: p over c."""

    finding: Finding
    authority: int


def edition(read: Record) -> int | None:
    match = _EDITION.search(read.text)
    return "6789六七八九".index(match[match.lastindex or 0]) % 4 + 6 if match else None


def categories(read: Record, edition: int) -> tuple[list[Stated], list[Finding]]:
    """The categories stated formally, and those mentioned in passing, as in "suggesting T3"."""
    formal, in_passing = [], []
    chains = [match for match in _CHAIN.finditer(read.text) if _is_chain(match, read.cased)]
    for chain in chains:
        authority = _authority(read.text, chain)
        formal += [Stated(finding, authority) for finding in _findings(chain, edition)]
    chained = {position for chain in chains for position in range(*chain.span())}
    for match in _ALONE.finditer(read.text):
        if match.start() in chained or _SOMETHING_ELSE.match(read.text, match.end()):
            continue
        letters = read.cased[match.end("prefix") if match["prefix"] else match.start() : match.end()]
        if match["prefix"] and letters[0].isupper() and _is_code(match, read.cased[match.start()]):
            formal += [Stated(finding, _authority(read.text, match)) for finding in _findings(match, edition)]
        elif letters[0].isupper() and letters[1:2].isdigit() and _introduced(read.text, match):
            in_passing += _findings(match, edition)
    return formal, in_passing


def stages(read: Record, formal: list[Stated]) -> list[Stated]:
    matches = list(_STAGE.finditer(read.text)) if "期" in read.text or "stage" in read.text else []
    after_chains = (_AFTER_CHAIN.match(read.text, end) for end in {each.finding.end for each in formal})
    matches += [match for match in after_chains if match and not read.text.startswith("期", match.end())]
    found = []
    for match in sorted(matches, key=re.Match.start):
        parts = {name.rstrip("2"): value for name, value in match.groupdict().items() if value}
        before = read.text[max(0, match.start() - 24) : match.start()]
        if _STAGE_OF_SOMETHING_ELSE.search(before) or _NOT_A_STAGE.match(read.text, match.end()):
            continue
        value = _NUMERALS[parts["numeral"].replace("l", "i")] + parts.get("letter", "").replace(" ", "").upper()
        if any(each.startswith(value) for each in groups.substages()):
            start = match.end() - len(match[0].lstrip(" ,("))
            found.append(Stated(Finding(value, start, match.end()), int(bool(_PATHOLOGICAL.search(before)))))
    return found


def _is_chain(match: re.Match[str], cased: str) -> bool:
    """Tells T2 NO from "T2, no effusion", and TIN1 from "tini"."""
    if match["m"]:
        return True
    spelt_in_letters = not (match["n"][0].isdigit() and (match["t"][0].isdigit() or match["t"] in ("is", "x")))
    if spelt_in_letters and "N" not in cased[match.start() : match.end()]:
        return False
    return any(map(str.isdigit, match[0])) or (match["prefix"] or "").strip() == "p"


def _is_code(match: re.Match[str], first_letter: str) -> bool:
    """Without a digit, only a small p makes a code: pNO, but not PMI or CTO."""
    code = match[0]
    if match["prefix"] == "r" or match["t"] == "o":
        return False
    return first_letter == "p" or (any(map(str.isdigit, code)) and (first_letter.islower() or code[0] == "p"))


def _introduced(text: str, match: re.Match[str]) -> bool:
    before = text[max(0, match.start() - 24) : match.start()]
    if before.endswith("("):
        # Brackets also hold vertebrae, cassette labels and groups of nodes.
        return (
            bool(match["t"] or is_chinese(before))
            and text.startswith(")", match.end())
            and not re.search("椎|骨|vertebra|spine", before)
        )
    if len(match[0]) > 2 or not match["t"]:
        # Unlike a bare T2, these mean nothing else when they stand alone in a Chinese sentence.
        alone = before.endswith((",", "、", "。", ";")) and text[match.end() : match.end() + 1] in ",、。;期"
        if alone and is_chinese(before):
            return True
    return bool(_INTRODUCES.search(before)) or text.startswith(",nos", match.end())


def _authority(text: str, match: re.Match[str]) -> int:
    prefix = match["prefix"] or ""
    if "r" in prefix:
        return 2
    pathological = "p" in prefix or (
        not prefix and _PATHOLOGICAL.search(text[max(0, match.start() - 24) : match.start()])
    )
    return int(bool(pathological))


def _findings(match: re.Match[str], edition: int) -> list[Finding]:
    findings = []
    for letter in "tnm":
        if code := (match[letter] or "").replace(" ", ""):
            code = code if code == "is" else code[0].translate(str.maketrans("olix", "011X")) + code[1:]
            # The 7th edition has one category for all metastases outside the chest.
            value = "M1b" if edition == 7 and f"{letter}{code}".startswith("m1c") else letter.upper() + code
            if category := groups.in_edition(value, edition):
                findings.append(Finding(category, match.end() - len(match[0].lstrip()), match.end()))
    return findings
