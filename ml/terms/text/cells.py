"""Splitting a cell that lists terms. A *piece* lies between two separators; a *group* is the pieces that only 、 or
spaces divide, which is as far as a denial can reach."""

import re
from collections.abc import Iterator

from ml.terms.text.negation import CUE, ENDED, OR, denied
from ml.terms.text.spans import BRACKET, HAN, Span, outside_brackets
from ml.terms.text.tongue_pulse import with_head

_BLANK = " \u00a0\u3000\u200b\ufeff"
_NUMERAL = "一二三四五六七八九十"
_NUMBERING = r"[(（]\d{1,2}[)）]|\d{1,2}(?:[.．、](?!\d)|[)）])"
_SEPARATOR = re.compile(
    rf"""
    (?=[^{HAN}] | [{_NUMERAL}])  # nearly every character fails here, which is the fast way
    (?:(?P<stop>[，；;。｡﹐﹔！!|｜\t-\r\u2028\u2029①-⒛❶-➓㈠-㈩] | \\[nrt] | _x000D_
        | (?<!\d), | ,(?!\d) | ,(?=\d{{1,2}}[.、)](?!\d)) | (?<=[{HAN})）])[.．](?!\d)
        | (?<![^\s，,、；;。.：:])(?:{_NUMBERING}|[(（][{_NUMERAL}][)）]|[{_NUMERAL}]、(?![{_NUMERAL}]))
        | (?<=\\n)(?:{_NUMBERING})
        | (?<=[{HAN}])(?<![第颈胸腰骶])(?:[(（]\d[)）]|\d[.．])(?=[{HAN}]))
    | (?P<pause>(?<!\d)[、､﹑] | [、､﹑](?!\d))
    | (?P<space>(?<=[{HAN})）℃%？?])[{_BLANK}]++(?=[{HAN}]) | (?<=mmHg|mmhg|ol/L)[{_BLANK}]++(?=[{HAN}])))
    """,
    re.VERBOSE,
)
_CONTENT = re.compile(r"[^\s\u200b\ufeff](?:.*[^\s\u200b\ufeff])?", re.DOTALL)
_PLACEHOLDER = re.compile(r"[\W_]*+(?:[无無空略]|暂无|不详|未填|n/?a|nan|null|none|nil)?[\W_]*+", re.IGNORECASE)
# Words that mean nothing without the next piece: 左、右胁痛, or 无 发热 typed with a space.
_SIDE = re.compile(r"[左右上下前后後内外][侧側]?")
_YES_OR_NO = re.compile(r"[无無有未不否是]|否[认認]|未[见見]|[没沒]有|不伴|[无無]明[显顯]|[阴陰阳陽]性")

_MAY_DENY = re.compile("[无無未否没沒不已消]")
_LEAD_IN = re.compile(r"(?:患者|患儿|病人|目前|现|現|但|亦|也|并|並|且|均|尚|暂)*+")
_DENYING_NOT = re.compile(r"不(?![寐眠欲思能得孕育渴耐喜易省安适適知闻聞自规規食饥饑纳納想愿敢时時停断斷定明仁语語])")
_ENDS_SCOPE = re.compile(r"但|伴|仍|有|[仅僅]|唯|惟|舌|苔|[脉脈]|[无無](?!力)|未|否[认認]|不伴|[没沒]有")
_ENDED = re.compile(rf"(?:{ENDED})$")
# Not simply one more thing denied: 口不渴, 纳可, 咳嗽加重, or the 干 of 干、湿啰音.
_NOT_AN_ITEM = re.compile(r"^.?[无無未否没沒不:：]|^.$|(?:[可调調佳]|正常|加重|[减減][轻輕]|好[转轉]|[缓緩]解)$")
_OR = re.compile(OR)
_ETCETERA = re.compile(r"(?<=.)等(?:症状?|不适|表现)?$")


def whole_cell(cell: str) -> list[Span]:
    """The trimmed cell as one term, for names that contain commas."""
    return [span for span in _trimmed(cell, 0, len(cell)) if not _PLACEHOLDER.fullmatch(span.text)]


def split_cell(cell: str) -> list[Span]:
    """The terms of a list, in order and not overlapping."""
    groups = _groups(cell)
    if _MAY_DENY.search(cell):
        # A writer who puts commas between items, and 、 only after a denial, means the denial to cover the group.
        commas_divide = len(groups) > 1 and all(len(group) == 1 or _opening_cue(group[0]) for group in groups)
        spans = [span for group in groups for span in _apply_denials(cell, group, commas_divide)]
    else:
        spans = [span for group in groups for span in group]
    for index in range(1, len(spans)):
        span = spans[index]
        text = with_head(spans[index - 1].text, span.text)
        if text != span.text:
            spans[index] = Span(span.start, span.end, text)
    return spans


def _trimmed(cell: str, start: int, end: int) -> list[Span]:
    content = _CONTENT.search(cell, start, end)
    return [Span(*content.span(), content[0])] if content else []


def _pieces(cell: str) -> Iterator[tuple[Span, str | None]]:
    """Each piece, with the kind of the strongest separator before it."""
    start = 0
    kind: str | None = "stop"
    for separator in outside_brackets(_SEPARATOR, cell):
        if content := _CONTENT.search(cell, start, separator.start()):
            yield Span(*content.span(), content[0]), kind
        if content or kind != "stop":
            kind = separator.lastgroup
        start = separator.end()
    for span in _trimmed(cell, start, len(cell)):
        yield span, kind


def _groups(cell: str) -> list[list[Span]]:
    groups: list[list[Span]] = []
    previous = ""
    for piece, kind in _pieces(cell):
        if kind == "stop":
            groups.append([piece])
        elif _SIDE.fullmatch(previous) or (
            kind == "space" and (_YES_OR_NO.fullmatch(previous) or _YES_OR_NO.fullmatch(piece.text))
        ):
            groups[-1][-1] = Span(groups[-1][-1].start, piece.end, "")
        else:
            groups[-1].append(piece)
        previous = piece.text
    kept = []
    for group in groups:
        # Joined pieces are sliced only now, so that a long chain of them is not copied at every link.
        terms = [span if span.text else Span(span.start, span.end, cell[span.start : span.end]) for span in group]
        if terms := [term for term in terms if not _PLACEHOLDER.fullmatch(term.text)]:
            kept.append(terms)
    return kept


def _joined(cell: str, pieces: list[Span]) -> Span:
    start, end = pieces[0].start, pieces[-1].end
    return pieces[0] if len(pieces) == 1 else Span(start, end, cell[start:end])


def _opening_cue(piece: Span) -> re.Match[str] | None:
    lead_in = _LEAD_IN.match(piece.text)
    return CUE.match(piece.text, lead_in.end() if lead_in else 0)


def _apply_denials(cell: str, group: list[Span], commas_divide: bool) -> Iterator[Span]:
    # Nobody can tell how far back the ending in 发热、咳嗽已止 reaches.
    index = max((number + 1 for number, piece in enumerate(group) if number and _ENDED.search(piece.text)), default=0)
    if index:
        while CUE.search(group[index - 1].text) and index < len(group):
            index += 1
        yield _joined(cell, group[:index])
    while index < len(group):
        end = index + 1
        if CUE.search(group[index].text) or _DENYING_NOT.match(group[index].text):
            while end < len(group) and not _ENDS_SCOPE.match(group[end].text):
                end += 1
            scope = group[index:end]
            yield from _denied_terms(cell, scope, index == 0, commas_divide) or [_joined(cell, scope)]
        else:
            yield group[index]
        index = end


def _denied_terms(cell: str, scope: list[Span], opens_group: bool, commas_divide: bool) -> list[Span]:
    """One denied term for each finding in `scope`, or nothing if the reach of the denial is in doubt."""
    cue = _opening_cue(scope[0])
    if not cue or cue[0] in ("未", "没", "沒"):
        return []
    start, end = scope[0].start + cue.end(), scope[-1].end
    listed = cell[start:end].strip()
    if BRACKET.search(listed) or any(character in listed for character in _BLANK):
        return []
    closed_by_or = _OR.search(scope[-1].text, cue.end() if len(scope) == 1 else 1)
    if not (closed_by_or or (cue["list"] and len(scope) == 1) or (opens_group and (cue["list"] or commas_divide))):
        return []
    findings: list[Span] = []
    for piece in scope:
        start = max(start, piece.start)
        for conjunction in _OR.finditer(cell, start, piece.end):
            findings += _trimmed(cell, start, conjunction.start())
            start = conjunction.end()
        findings += _trimmed(cell, start, piece.end)
    if not findings or any(_NOT_AN_ITEM.search(span.text) for span in findings):
        return []
    findings[0] = Span(scope[0].start, findings[0].end, findings[0].text)
    return [Span(span.start, span.end, denied(_ETCETERA.sub("", span.text))) for span in findings]
