"""The parts of a reply, written for somebody else or by a model, that may be offered for this patient."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ml.replies.dialogue import DOCTOR, Turn, last_message
from ml.replies.safety import Patient
from ml.replies.wording import fold, is_question, sentences

LONGEST_RUN = 3
_NUMBERING = re.compile(r"^(?:[-•#。\"“]+|[(（]?\d{1,2}(?:[、)）]|[.．，,](?!\d))|医生[:：])\s*")
# A sentence that opens so leans on the one before it.
_LEANS = re.compile(
    "所以|因此|那么?|否则|不然|但|不过|而且?|并且|然后|另外|或者?|还有就|其次|再[者就]|比如|因为|这[样些种个就]|它|以上|上述|也"
    "|如果(?:都?没有?|[有是]|不是?)(?:的话)?[，,就一基]"
)
_YOU_ARE_WELCOME = re.compile("客气|不用?谢")
_THANKS = re.compile("谢|辛苦|麻烦")


class Sentence(NamedTuple):
    """`echoes` are pairs of characters that a doctor took from another patient: a job, a town, an unlisted finding."""

    text: str
    echoes: Sequence[str] = ()


def plain_sentences(text: str) -> list[Sentence]:
    return [Sentence(sentence) for sentence in sentences(text.replace("**", ""))]


class Sieve:
    """Drops what is unsafe, what the doctor has said or the patient has answered, and what leans on any of those."""

    def __init__(self, patient: Patient, turns: Sequence[Turn]) -> None:
        self.patient = patient
        self.said = {fold(sentence) for turn in turns if turn.role == DOCTOR for sentence in sentences(turn.text)}
        self.thanked = bool(_THANKS.search(fold(last_message(turns))))

    def whole(self, reply: Sequence[Sentence]) -> str:
        return "".join(sentence for stretch in self._stretches(reply) for sentence in stretch)

    def passages(self, reply: Sequence[Sentence]) -> Iterator[str]:
        """All that is left of the reply, and each run of a few sentences within that."""
        if whole := self.whole(reply):
            yield whole
        for stretch in self._stretches(reply):
            for start in range(len(stretch)):
                if not (start and _LEANS.match(stretch[start])):
                    for end in range(start + 1, min(start + LONGEST_RUN, len(stretch)) + 1):
                        yield "".join(stretch[start:end])

    def _stretches(self, reply: Sequence[Sentence]) -> Iterator[list[str]]:
        stretch: list[str] = []
        for number, sentence in enumerate(reply):
            text = _NUMBERING.sub("", sentence.text).rstrip("，,、：: ")
            if (
                all(echo in self.patient.words for echo in sentence.echoes)
                and (stretch or not number or not _LEANS.match(text))
                and (self.thanked or not _YOU_ARE_WELCOME.search(text))
                and fold(text) not in self.said
                and self.patient.may_hear(text)
                and not self.patient.has_answered(text)
            ):
                stretch.append(text + ("？" if is_question(text) else "。") if text[-1].isalnum() else text)
            else:
                yield stretch
                stretch = []
        yield stretch
