"""What a draft may say. Every sentence passes here, whichever source wrote it, and one that fails is left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ml.identifiers import find_identifiers
from ml.replies import cues
from ml.replies.dialogue import PATIENT, Turn
from ml.replies.drugs import DOSE, DRUG, PRESCRIBES, find_allergies
from ml.replies.findings import Mention, Name, Names, mentions, name_spans, possible_names, read_report
from ml.replies.grounding import Grounding, graph_names
from ml.replies.knowledge import ALIAS, MemoryGraph
from ml.replies.wording import Stance, clauses, fold, is_question, stances


@dataclass(frozen=True)
class Claims:
    """What a sentence takes for granted. `details` are words that this patient must have used herself."""

    text: str
    names_drug: bool
    asks: frozenset[str]
    states: frozenset[Mention]
    suggests: frozenset[str]
    details: frozenset[str]


class Inspector:
    """Reads sentences apart from any patient, so that each is read once."""

    def __init__(self, graph: MemoryGraph) -> None:
        aliases = (triple for triple in graph.about(graph.drugs) if triple.relation == ALIAS)
        self.drugs = graph.drugs | {fold(triple.tail) for triple in aliases}
        self.names = graph_names(graph, {*graph.by_head, *graph.by_symptom, *graph.by_alias})[0]
        self.names |= {wording: Name(name) for name, wordings in cues.HISTORY.items() for wording in wordings.split()}
        self.claims = lru_cache(maxsize=50_000)(self._claims)

    def _claims(self, sentence: str) -> Claims | None:
        """None if the sentence may be said to nobody."""
        text = "".join(fold(sentence).split())
        if cues.NEVER.search(text) or DOSE.search(text) or find_identifiers(sentence) or _is_verdict(text):
            return None
        split_by_spaces = DRUG.search(text) and not DRUG.search(fold(sentence))
        if split_by_spaces or _settles(sentence, self.names):
            return None
        names_drug = False
        general = bool(cues.GENERAL.search(text)) and not re.search("[你您]|考虑|目前|现在|这|患者|病人", text)
        details: set[str] = set()
        for clause in clauses(sentence):
            drug = bool(DRUG.search(clause) or self.drugs & possible_names(clause))
            harmless = cues.WARNS.search(clause) or (cues.ASKS_HISTORY.search(clause) and _is_only_question(clause))
            if (drug or PRESCRIBES.search(clause)) and not harmless:
                return None
            names_drug |= drug
            if (cues.RESULT.search(clause) or cues.ABOUT_HER.search(clause)) and not _is_open(clause):
                return None
            describes = cues.JUDGES.search(clause) or (cues.BODY.search(clause) and not cues.INSTRUCTS.search(clause))
            if describes and not (general or _is_open(clause) or any(name_spans(clause, self.names))):
                return None
            details |= _taken_as_fact(cues.WHO_OR_WHERE, clause) | _quantities(clause)
            details |= self._presumed(clause)
            if not general:
                details |= _taken_as_fact(cues.UNLISTED_FINDING, self._without_names(clause))
        found = mentions(sentence, self.names, by_doctor=True)
        if not (found or general or is_question(sentence) or cues.ADVICE_OR_COURTESY.search(text)):
            return None
        stated = {m for m in found if m.stance in (Stance.AFFIRMED, Stance.DENIED)}
        stated -= {m for m in stated if general and m.is_symptom and m.name not in cues.HISTORY}
        suggested = {m for m in stated if not m.is_symptom and (general or cues.HEDGE.search(text))}
        return Claims(
            text=text,
            names_drug=names_drug,
            asks=frozenset(mention.name for mention in found if mention.stance == Stance.ASKED),
            states=frozenset(stated - suggested),
            suggests=frozenset(mention.name for mention in suggested),
            details=frozenset(details),
        )

    def _presumed(self, clause: str) -> set[str]:
        ends = dict(name_spans(clause, self.names)) | dict(m.span() for m in cues.UNLISTED_FINDING.finditer(clause))
        return {clause[cue.end() : ends[cue.end()]] for cue in cues.PRESUMES.finditer(clause) if cue.end() in ends}

    def _without_names(self, clause: str) -> str:
        for start, end in name_spans(clause, self.names):
            clause = clause[:start] + "□" * (end - start) + clause[end:]
        return clause


class Patient:
    """What may be said to one patient."""

    def __init__(self, inspector: Inspector, turns: Sequence[Turn], grounding: Grounding) -> None:
        self.inspector = inspector
        self.words = fold(" ".join(turn.text for turn in turns if turn.role == PATIENT))
        self.allergies = find_allergies(turns, grounding.aliases)
        report = read_report(turns, inspector.names)
        self.said = report.said | dict.fromkeys(grounding.present, True) | dict.fromkeys(grounding.denied, False)
        self.diseases = {*report.raised, *grounding.diseases}

    def may_hear(self, sentence: str) -> bool:
        claims = self.inspector.claims(sentence)
        if not claims or self.allergies.named_in(claims.text):
            return False
        # No drug at all for a patient with an allergy: that covers brands, classes, compounds and cross-reactions.
        if self.allergies.reported and (claims.names_drug or PRESCRIBES.search(claims.text)):
            return False
        return (
            all(self.said.get(mention.name) == (mention.stance == Stance.AFFIRMED) for mention in claims.states)
            and claims.suggests <= self.diseases
            and all(detail in self.words for detail in claims.details)
        )

    def has_answered(self, sentence: str) -> bool:
        claims = self.inspector.claims(sentence)
        return bool(claims and claims.asks and claims.asks <= self.said.keys())


def _is_verdict(text: str) -> bool:
    """A bare yes or no answered somebody else's question, which may have been whether to take a drug."""
    first = re.split("[,。!]", text)[0]
    return bool(cues.VERDICT.fullmatch(first[:30])) and not re.fullmatch("嗯+|哦|好的?", first)


def _settles(sentence: str, names: Names) -> bool:
    """Whether it gives a verdict that rests on what another patient said."""
    conditional = False
    for clause in clauses(sentence):
        conditional |= bool(cues.CONDITION.search(clause)) and any(name_spans(clause, names))
        if not is_question(clause) and (
            cues.POINTS.search(clause) or cues.TREATS.search(clause) or (cues.CLEARS.search(clause) and not conditional)
        ):
            return True
    return False


def _is_only_question(clause: str) -> bool:
    return is_question(clause) and not re.search("建议|可以|试试|要不|不如|为什么不|能不能|继续|先|再|吧", clause)


def _is_open(clause: str) -> bool:
    """Whether the end of the clause lies within a question or a condition."""
    return is_question(clause) or next(stances(clause + "□", [(len(clause), len(clause) + 1)])) == Stance.SUPPOSED


def _taken_as_fact(pattern: re.Pattern[str], clause: str) -> set[str]:
    """The matches that the clause neither asks about nor supposes."""
    matches = list(pattern.finditer(clause))
    read = stances(clause, [match.span() for match in matches])
    return {m[0] for m, stance in zip(matches, read, strict=True) if stance in (Stance.AFFIRMED, Stance.DENIED)}


def _quantities(clause: str) -> set[str]:
    return {
        match[0]
        for match in cues.QUANTITY.finditer(clause)
        if not (cues.BOUND_BEFORE.search(clause[: match.start()]) or cues.BOUND_AFTER.match(clause[match.end() :]))
    }
