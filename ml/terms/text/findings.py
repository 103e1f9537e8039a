"""The symptom, tongue and pulse findings of one clause of folded text, each with its side and its denial."""

import re
from dataclasses import dataclass

from ml.terms.text.lexicon import Lexicon
from ml.terms.text.negation import CUE, ENDED, OR, denied
from ml.terms.text.spans import HAN, Span
from ml.terms.text.symptoms import TOPIC, list_item_end, symptom_end, with_subject
from ml.terms.text.tongue_pulse import findings_at, with_head

# Stands in for the characters of a pattern or treatment that was found first.
TAKEN = "_"

_PIECE = re.compile(f"(?<![{HAN}])[{HAN}]{{1,10}}(?![{HAN}])")
# Straight after a denial these belong to it (没有出现); later on they begin something that is present.
_AFTER_CUE = re.compile("(?:[再曾过有的:： ]|[出发]现|发生|自[觉感]|感[觉到]?|觉得|其他|任何|明显){0,5}")
_ENDS_SCOPE = re.compile(f"[但伴仍唯惟仅只却而则即有{TAKEN}]|可见|[出发]现|自[觉感]|[导以]致")
_EARLIER_ITEMS = re.compile(f".*(?:[、/)）和与]|{OR})(?:其他|任何|明显)?|", re.DOTALL)
_ITEM_BEGINS = re.compile(f"(?:(?<![{HAN}])|(?<=[或及伴]))(?![伴或及但仍且并而])")
_LIST_GAP = re.compile("[、及和与]?")
_ENDED = re.compile(
    r"等?(?:症状?|诸症|感)?[均皆俱都也亦现]{0,2}(?:基本|完全)?"
    rf"(?:{ENDED}|[止除消退愈]|[:：] ?[无否]|[(（][-—－阴无]性?[)）]|阴性)"
    rf"了?(?:(?![{HAN}])|(?=[而但后唯仍一二两三半数]))"
)
_FAINT = re.compile("[并亦也均]?(?:不[太甚]?(?:明显|显著?|著)|不甚)")
_NOT = re.compile("(?:不(?:太|甚|怎么|再|觉得?|感到?|是|会|曾)?|非)$")
_SIDE = re.compile(f"(?<!左)(?:左(?!右)|右)[{HAN}]{{0,8}}$")
# Wordings that say yes or no themselves, and so are outside any denial before them.
_STANDS_ALONE = re.compile("^(?:[不未没有]|无(?!力))|.不[渴干苦痛]|[可调佳]$|正常$")
_PART_OF_A_NAME = re.compile("[药片丸灵科]|胶囊|颗粒|(?:变异)?性(?![情急欲格])")


@dataclass
class _Denial:
    """A denial in force. `topic` is what it is said of, and `next_item` where the next denied finding can begin."""

    start: int
    topic: str
    next_item: int
    # A bare 未 or 没 mostly denies a verb (未服药), so it reaches only a finding that follows at once.
    reaches_far: bool

    def reaches(self, clause: str, start: int) -> bool:
        return start <= self.next_item or (self.reaches_far and not _ENDS_SCOPE.search(clause, self.next_item, start))


def findings(clause: str, previous: str, known: Lexicon) -> list[Span]:
    """`previous` is the last finding of the clause before, which may lend its head to a bare quality."""
    found: list[Span] = []
    denial: _Denial | None = None
    position = 0
    while position < len(clause):
        covered = found[-1].end if found else 0
        spans, are_signs = _wordings_at(clause, position, found[-1].text if found else previous, known)
        opens_item = _ITEM_BEGINS.match(clause, position) or (denial and denial.next_item == position > covered)
        if not spans and (found or previous) and opens_item and (end := list_item_end(clause, position, known)):
            spans = [Span(position, end, clause[position:end])]
        end = spans[-1].end if spans else 0
        if cue := CUE.match(clause, position):
            denial = _denial(clause, cue, covered)
            if end <= max(denial.next_item, symptom_end(clause, denial.next_item, known)):
                position = denial.next_item
                continue
        if not spans or _PART_OF_A_NAME.match(clause, end):
            position = end or position + 1
            continue
        # The tongue and pulse start a new subject, unless they are the first thing denied.
        if denial and (not denial.reaches(clause, position) or (are_signs and denial.start < covered)):
            denial = None
        for span in spans:
            found.append(_with_context(clause, span, covered, denial))
            covered = found[-1].end
            if denial:
                denial.next_item, denial.reaches_far = covered, True
        if inner := CUE.search(clause, position + 1, end):
            denial = _Denial(position, clause[position : inner.start()], covered, True)
        elif not denial and (ending := _ENDED.match(clause, end)):
            _deny_list(clause, found, ending.end())
        position = found[-1].end
    return found


def _wordings_at(clause: str, start: int, previous: str, known: Lexicon) -> tuple[list[Span], bool]:
    """The findings that begin at `start`, and whether they are of the tongue or pulse."""
    if piece := _PIECE.match(clause, start):
        wording = with_subject(previous, with_head(previous, piece[0]))
        if wording != piece[0] or (len(wording) == 1 and wording in known):
            return [Span(start, piece.end(), wording)], False
    end = symptom_end(clause, start, known)
    signs = findings_at(clause, start, known)
    if signs and signs[-1].end >= end:
        return signs, True
    return [Span(start, end, clause[start:end])] if end else [], False


def _denial(clause: str, cue: re.Match[str], covered: int) -> _Denial:
    topic = TOPIC.search(clause, max(covered, cue.start() - 12), cue.start())
    filler = _AFTER_CUE.match(clause, cue.end()) or cue
    return _Denial((topic or cue).start(), topic["topic"] if topic else "", filler.end(), cue[0] not in ("未", "没"))


def _with_context(clause: str, span: Span, covered: int, denial: _Denial | None) -> Span:
    """The finding with the words around it that change its meaning. Text before `covered` is taken."""
    if denial and not _STANDS_ALONE.search(span.text):
        earlier = _EARLIER_ITEMS.match(clause, denial.next_item, span.start)
        item = earlier.end() if earlier else span.start
        is_first = item == denial.next_item and denial.start >= covered
        # What qualifies the item stays: 无剧烈头痛 does not deny every headache.
        wording = denial.topic + denied(clause[item : span.start].strip() + span.text)
        return Span(denial.start if is_first else item, span.end, wording)
    start, end = span.start, span.end
    if denial and denial.start >= covered and start == denial.next_item:
        start = denial.start
    for before in (_NOT, _SIDE):
        if match := before.search(clause, max(covered, start - 9), start):
            start = match.start()
    if faint := _FAINT.match(clause, end):
        end = faint.end()
    return Span(start, end, clause[start : span.start] + span.text + clause[span.end : end])


def _deny_list(clause: str, found: list[Span], end: int) -> None:
    """Deny the last finding, which now runs to `end`, and those listed with it: 头痛、头晕消失."""
    index = len(found) - 1
    found[index] = Span(found[index].start, end, denied(found[index].text))
    while index and _LIST_GAP.fullmatch(clause, found[index - 1].end, found[index].start):
        index -= 1
        span = found[index]
        if _STANDS_ALONE.search(span.text):
            return
        found[index] = Span(span.start, span.end, denied(span.text))
