"""Finding symptoms, patterns and treatments in running text, clause by clause."""

import re
from collections.abc import Iterable, Iterator, Mapping

from ml.terms.text.conclusions import PATTERNS, SYMPTOMS, TREATMENTS, conclusions
from ml.terms.text.findings import TAKEN, findings
from ml.terms.text.lexicon import Lexicon, fold
from ml.terms.text.spans import Span, outside_brackets

_BOUNDARY = re.compile(r"(?P<sentence>[。｡！!？?；;\r\n]|\\n|(?<![\da-z])\.(?!\d)|\Z)|，|(?<!\d),|,(?!\d)")
_RELATIVE = "父母|[父母]亲|祖[父母]|外[祖公婆]|爸|妈|爷爷|奶奶|[兄弟姐妹哥]|丈夫|妻子|配偶|家[人属]|同[事学]|室友"
_SOMEONE_ELSE = re.compile(
    r"家族史(?!$)|家族中"
    rf"|^\s*(?:既往)?(?:患[者儿]的?|[其我他她]的?)?(?:{_RELATIVE}|其[父母子女妻夫]|[父母](?=[有患因]))"
    # A relative who reports, or who upset the patient, is not the one who is ill.
    r"(?!.{0,8}(?:[诉述陪送]|发现|带[其来]|搀扶|(?<!产)后))"
)
_THE_PATIENT = re.compile(r"\s*(?:患[者儿]|病人|本人|我|刻[下诊]|现[症见在]|现病史|查体|主诉|[舌苔脉辨证治])")
_CONDITION = re.compile(
    r"如果|假如|一旦|倘|(?<!医)嘱|(?:^|(?<=[但后者 :：]))(?:若|如(?:再|有(?![物虫异])|出现|发生|见|仍))|[如若]再?出现"
)
_NOT_OBSERVED = re.compile(
    r"以[防免]|[预谨慎]防|防止|避免|警惕|注意(?!力)|观察(?![期时中后到])|有无|是否|有没有|会不会|担心"
    r"|可能会?(?:出现|引起|导致|有)|副作用|^.*家族.{0,4}史$"
)


class MentionFinder:
    """Finds the kinds that `wordings` has a key for, in the vocabulary's words and in others."""

    def __init__(self, wordings: Mapping[str, Iterable[str]]) -> None:
        self._wanted = set(wordings)
        self._known = {kind: Lexicon(wordings.get(kind, ())) for kind in (SYMPTOMS, PATTERNS, TREATMENTS)}

    def find(self, text: str) -> list[tuple[str, Span]]:
        """(kind, span), in order and not overlapping."""
        folded = fold(text)
        found: list[tuple[str, Span]] = []
        announced = previous = ""
        for offset, clause in _clauses_about_the_patient(folded):
            mentions, announced = conclusions(clause, announced, self._known)
            rest = list(clause)
            for _, span in mentions:
                rest[span.start : span.end] = TAKEN * (span.end - span.start)
            symptoms = findings("".join(rest), previous, self._known[SYMPTOMS])
            previous = symptoms[-1].text if symptoms else ""
            mentions += [(SYMPTOMS, span) for span in symptoms]
            for kind, span in sorted(mentions, key=lambda mention: mention[1].start):
                start, end = offset + span.start, offset + span.end
                if kind in self._wanted:
                    wording = text[start:end] if span.text == folded[start:end] else span.text
                    found.append((kind, Span(start, end, wording)))
        return found


def _clauses_about_the_patient(text: str) -> Iterator[tuple[int, str]]:
    """Each clause and its offset, less what is said of a relative or only supposed. Both last until the full stop."""
    start = 0
    elsewhere = False
    for boundary in outside_brackets(_BOUNDARY, text):
        clause = text[start : boundary.start()]
        if not elsewhere or _THE_PATIENT.match(clause):
            leaves = _SOMEONE_ELSE.search(clause) or ("则" not in clause and _CONDITION.search(clause))
            elsewhere = bool(leaves)
            cuts = [match.start() for match in (leaves, _NOT_OBSERVED.search(clause)) if match]
            yield start, clause[: min(cuts, default=len(clause))]
        elsewhere = elsewhere and not boundary.lastgroup
        start = boundary.end()
