"""The symptom, tongue and pulse findings of one clause of folded text, each with its side and its denial."""

import re
from dataclasses import dataclass

from ml.terms.text.lexicon import Lexicon
from ml.terms.text.negation import CUE, ENDED, OR, denied
from ml.terms.text.spans import HAN, Span
from ml.terms.text.symptoms import TOPIC, symptom_end, with_subject
from ml.terms.text.tongue_pulse import findings_at, with_head

_PIECE = re.compile(f"(?<![{HAN}])[{HAN}]{{1,10}}(?![{HAN}])")
_ENDS_SCOPE = re.compile("但|伴|仍|唯|惟|仅|只[是有]|却|而|则|即|[偶时尚现]有|有时|可见|[出发]现|自[觉感]|[，,；;]")
_LAST_ITEM = re.compile(f"(?:.*(?:[、/)）]|{OR}|[和与]))?(?:其他|任何|明显|过|再|有|的)*(.*)", re.DOTALL)
_LIST_GAP = re.compile("[、及和与]?")
_ENDED = re.compile(
    rf"等?(?:症状?|诸症|感)?(?P<all>[均皆俱都也亦现]{{0,2}})(?:基本|完全)?(?:{ENDED}|[:：] ?[无否]|[(（][-—－阴无]性?[)）]|阴性)"
    rf"了?(?:(?![{HAN}])|(?=[而但后唯仍]|[一二两三半数]))"
)
_FAINT = re.compile("[并亦也均]?(?:不(?:太|甚)?(?:明显|显著?|著)|不甚)")
_NOT = re.compile("(?:不(?:太|甚|怎么|再|觉得?|感到?|是|会|曾)?|非)$")
_SIDE = re.compile(f"(?<!左)(?:左(?!右)|右)[{HAN}]{{0,8}}$")
_STANDS_ALONE = re.compile("^[不无]|.不[渴干苦痛]|[可调佳]$|正常$")
_MEDICINE = re.compile("[药片丸宁灵科]|胶囊|颗粒")


@dataclass
class _Denial:
    """A denial in force. `topic` is what it is said of, and `listed` is where its next item can begin."""

    start: int
    topic: str
    listed: int
    takes_any_wording: bool


def findings(clause: str, previous: str, known: Lexicon) -> list[Span]:
    """`previous` is the last finding of the clause before, which may lend its head to a bare quality."""
    found: list[Span] = []
    denial: _Denial | None = None
    position = 0
    while position < len(clause):
        covered = found[-1].end if found else 0
        if signs := _continuation(clause, position, found[-1].text if found else previous) or findings_at(
            clause, position, known
        ):
            if known.longest_end(clause, position) <= signs[-1].end:
                found += [
                    _with_context(clause, sign, covered if sign is signs[0] else sign.start, denial, sign=True)
                    for sign in signs
                ]
                position = found[-1].end
                continue
        end = symptom_end(clause, position, known) or _lone_character_end(clause, position, known)
        cue = CUE.match(clause, position)
        if cue and (end <= cue.end() or symptom_end(clause, cue.end(), known) >= end or cue[0] == "无"):
            denial = _denial(clause, cue, covered)
            if end <= cue.end() or symptom_end(clause, cue.end(), known) >= end:
                position = cue.end()
                continue
        if not end or _MEDICINE.match(clause, end):
            position = end or position + 1
            continue
        if denial and _ends_scope(clause, denial, position):
            denial = None
        found.append(_with_context(clause, Span(position, end, clause[position:end]), covered, denial))
        if not denial and (ending := _ENDED.match(clause, end)):
            _deny_list(clause, found, ending.end())
        position = found[-1].end
        if denial:
            denial.listed, denial.takes_any_wording = position, True
    return found


def _continuation(clause: str, start: int, previous: str) -> list[Span]:
    piece = _PIECE.match(clause, start) if previous else None
    if not piece:
        return []
    wording = with_subject(previous, with_head(previous, piece[0]))
    return [Span(start, piece.end(), wording)] if wording != piece[0] else []


def _lone_character_end(clause: str, start: int, known: Lexicon) -> int:
    piece = _PIECE.match(clause, start) if clause[start] in known else None
    return piece.end() if piece and len(piece[0]) == 1 else 0


def _denial(clause: str, cue: re.Match[str], covered: int) -> _Denial:
    topic = TOPIC.search(clause, max(covered, cue.start() - 12), cue.start())
    start = topic.start() if topic else cue.start()
    # A bare 未 or 没 mostly denies a verb: 未服药, 没吃饭.
    return _Denial(start, topic[0].rstrip("均亦也并") if topic else "", cue.end(), cue[0] not in ("未", "没"))


def _ends_scope(clause: str, denial: _Denial, start: int) -> bool:
    gap = clause[denial.listed : start]
    return bool(_ENDS_SCOPE.search(gap)) or (not denial.takes_any_wording and gap not in ("", "再", "曾"))


def _with_context(clause: str, span: Span, covered: int, denial: _Denial | None, sign: bool = False) -> Span:
    """The finding with the words around it that change its meaning. Text before `covered` is taken."""
    if denial and (not sign or denial.listed == span.start > covered) and not _STANDS_ALONE.search(span.text):
        item = _LAST_ITEM.match(clause, denial.listed, span.start)
        # What qualifies the item stays: 无剧烈头痛 does not deny every headache.
        start = item.start(1) if item else span.start
        return Span(start, span.end, denial.topic + denied(clause[start : span.start].strip() + span.text))
    start, end = span.start, span.end
    for before in (_NOT, _SIDE):
        if match := before.search(clause, max(covered, start - 9), start):
            start = match.start()
    if faint := _FAINT.match(clause, end):
        end = faint.end()
    return Span(start, end, clause[start : span.start] + span.text + clause[span.end : end])


def _deny_list(clause: str, found: list[Span], end: int) -> None:
    """Deny the last finding, and those listed with it: 头痛、头晕消失."""
    for index in range(len(found) - 1, -1, -1):
        span = found[index]
        if (
            span.text.startswith("无")
            or (span.end > end or index < len(found) - 1)
            and not _LIST_GAP.fullmatch(clause, span.end, found[index + 1].start)
        ):
            return
        found[index] = Span(span.start, end if index == len(found) - 1 else span.end, denied(span.text))
