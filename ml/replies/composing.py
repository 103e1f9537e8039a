"""The first draft is a whole reply: a greeting, the complaint said back, the best passage, and what may follow it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ml.messages import gettext_noop
from ml.replies.consensus import Consensus, alike
from ml.replies.dialogue import DOCTOR, Turn, last_message
from ml.replies.findings import mentions
from ml.replies.safety import Patient
from ml.replies.wording import fold, is_question, sentences

RESTATED = gettext_noop("The patient's words")
MAX_QUESTIONS = 2
RESTATED_CLAUSES, SHORTEST_RESTATED, LONGEST_RESTATED = 3, 4, 40

_GREETING = re.compile(r"^[你您]好\W+(?=\w)")
_BREAK = re.compile(r"[，。！？,!?；;\s]+")
_LEAD_IN = re.compile(
    r"^(?:医生|大夫|[你您]好|我(?![们家的爸妈爷奶儿女孩老父母姐哥弟妹朋同])|就是|但是?|可是|不过|然后|而且|并且|另外|还有|只是|因为|所以|[也还又])+"
)
_NOT_A_REPORT = re.compile("我|[你您]|的话|如果|假[如设]|要是|万一|请问|想问|咨询|谢")
_DENIES = re.compile("[没无未]")
# Advice that cannot contradict other advice: self-care, calm, and when to seek care.
_SUPPORTS = re.compile(
    "[喝饮]水|休息|口罩|洗手|通风|清淡|保暖|[测量]体温|放松|不[要用必]太?(?:过于)?(?:担心|紧张|着急)"
    "|(?:如果?|若).*(?:就[医诊]|去.{0,4}医院)"
)
_SEEKS_CARE, _STAYS_HOME = re.compile("就[医诊]|医院|[门急]诊"), re.compile("在家|居家")


class Draft(NamedTuple):
    text: str
    sources: tuple[str, ...]


def compose(
    lead: Draft, candidates: Sequence[Draft], consensus: Consensus, patient: Patient, turns: Sequence[Turn]
) -> Draft:
    """Each part is added only if it earns its length."""
    advice, questions = [Draft(_GREETING.sub("", lead.text), lead.sources)], list[Draft]()
    opening = _best([Draft(text, (RESTATED,)) for text in restatements(patient, turns)], consensus, advice)
    singles = [
        draft for draft in candidates if len(sentences(draft.text)) == 1 and not re.search("[你您]好", draft.text)
    ]
    asks = is_question(lead.text)
    for _ in range(MAX_QUESTIONS - asks):
        asking = [draft for draft in singles if _asks_anew(draft.text, advice + questions, patient)]
        questions += _best(asking, consensus, opening + advice + questions)
    supporting = [draft for draft in singles if _supports(draft.text, lead.text)]
    support = _best(supporting, consensus, opening + advice + questions)
    parts = opening + (advice + questions + support if asks else advice + support + questions)

    text = "".join(part.text for part in parts)
    if not any(turn.role == DOCTOR for turn in turns) and not re.search("[你您]好", text):
        text = "您好，" + text
    return Draft(text, tuple(dict.fromkeys(source for part in advice + parts for source in part.sources)))


def restatements(patient: Patient, turns: Sequence[Turn]) -> Iterator[str]:
    """Runs of clauses in which the patient has just reported a finding, word for word, so that she can correct them."""
    for sentence in sentences(last_message(turns)):
        clauses = [clause for clause in _BREAK.split(sentence) if clause]
        for start, clause in enumerate(clauses):
            # In 没有发烧，咳嗽 the denial may reach the cough, so that is never said back alone.
            after_denial = any(map(_DENIES.search, clauses[max(0, start - RESTATED_CLAUSES) : start]))
            if after_denial or not mentions(clause, patient.inspector.names, by_doctor=False):
                continue
            for end in range(start + 1, min(start + RESTATED_CLAUSES, len(clauses)) + 1):
                words = _LEAD_IN.sub("", "，".join(clauses[start:end]))
                if (
                    SHORTEST_RESTATED <= len(words) <= LONGEST_RESTATED
                    and not (_NOT_A_REPORT.search(fold(words)) or is_question(words))
                    and not (end == len(clauses) and sentence.endswith(("？", "?")))
                    and patient.may_hear(text := f"您说{words}。")
                ):
                    yield text


def _best(options: Sequence[Draft], consensus: Consensus, chosen: Sequence[Draft]) -> list[Draft]:
    """The one that adds most, or none."""
    beside = "".join(draft.text for draft in chosen)
    worths = {option: consensus.worth(option.text, beside) for option in options}
    return [best for best in sorted(worths, key=worths.__getitem__, reverse=True)[:1] if worths[best] > 0]


def _asks_anew(text: str, chosen: Sequence[Draft], patient: Patient) -> bool:
    def named(words: str) -> set[str]:
        return {mention.name for mention in mentions(words, patient.inspector.names, by_doctor=True)}

    return is_question(text) and not any(alike(text, other.text) or named(text) & named(other.text) for other in chosen)


def _supports(text: str, lead: str) -> bool:
    one, other = fold(text), fold(lead)
    conflicts = any(_SEEKS_CARE.search(a) and _STAYS_HOME.search(b) for a, b in ((one, other), (other, one)))
    repeats = alike(text, lead) or any(cue in other for cue in _SUPPORTS.findall(one))
    return bool(_SUPPORTS.search(one)) and not (is_question(text) or conflicts or repeats)
