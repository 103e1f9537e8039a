"""Three safe and different drafts for a consultation, from every source that the model has."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ml.contract import Json
from ml.endpoint import Endpoint, EndpointError
from ml.messages import InputError, gettext_noop
from ml.replies.acts import ActModel
from ml.replies.consensus import Consensus, alike
from ml.replies.dangers import find_dangers
from ml.replies.dialogue import ASK, CHAT, DIAGNOSE, DOCTOR, Turn, last_message, read_turns
from ml.replies.findings import mentions
from ml.replies.grounding import Grounding, ground, standard_name
from ml.replies.knowledge import MemoryGraph, Triple
from ml.replies.library import Library, Sentence
from ml.replies.safety import Inspector, Patient
from ml.replies.wording import fold, is_question, sentences

if TYPE_CHECKING:
    from ml.replies.paper.generator import Generator

DRAFTS = 3
LONGEST_RUN = 6
URGENT, GRAPH, PAST_REPLY, NETWORK, ENDPOINT, ROUTINE = (
    gettext_noop("Urgent advice"),
    gettext_noop("Knowledge graph"),
    gettext_noop("Approved reply"),
    gettext_noop("Dialogue model"),
    gettext_noop("Language model"),
    gettext_noop("Routine question"),
)
NOT_CHINESE = gettext_noop("The consultation is not in Chinese, so danger signs and allergies may have been missed.")
ALLERGIC = gettext_noop("The patient may have an allergy, so the drafts name no drug.")
ENDPOINT_UNSAFE = gettext_noop("The language model's reply broke the safety rules and was left out.")

ROUTINE_QUESTIONS = (
    "请问这种情况持续多久了？",
    "还有其他不舒服吗？",
    "以前得过什么病吗？",
    "最近做过哪些检查？",
    "症状在什么情况下会加重或减轻？",
    "请再详细说说现在的情况。",
)
INSTRUCTION = (
    "你为在线问诊的医生起草下一条回复，医生审核后才会发出。只输出回复正文，用简体中文，不超过100字。"
    "不写药名、剂量或处方，不陈述患者没有说过的症状或检查结果，不下确定的诊断。信息不足时先提问。"
)
_NUMBERING = re.compile(r"^(?:[-•#]+|[(（]?\d{1,2}(?:[、)）]|[.．，,](?!\d))|医生[:：])\s*")
# A sentence that opens so leans on the one before it.
_LEANS = re.compile(
    "所以|因此|那么?|否则|不然|但|不过|而且?|并且|然后|另外|或者?|还有就|其次|再[者就]|比如|因为|这[样些种个就]|它|以上|上述|也|如果(?:都?没有?|[有是]|不是?)(?:的话)?[，,就]"
)


class Draft(NamedTuple):
    text: str
    source: str


@dataclass
class ReplyPredictor:
    graph: MemoryGraph
    library: Library | None = None
    acts: ActModel | None = None
    generator: "Generator | None" = None
    endpoint: Endpoint | None = None

    def __post_init__(self) -> None:
        self.inspector = Inspector(self.graph)

    def predict(self, inputs: Sequence[Json]) -> list[Json]:
        outputs = []
        for line in inputs:
            try:
                turns = read_turns(line)
                outputs.append(self._answer(turns, grounding_of(line, turns, self.graph)))
            except InputError as error:
                empty: Json = {"text": "", "drafts": [], "act": None, "knowledge": [], "evidence": [], "urgent": False}
                outputs.append(empty | {"flagged": True, "reasons": [error.template]})
        return outputs

    def _answer(self, turns: list[Turn], grounding: Grounding) -> Json:
        patient, dangers = Patient(self.inspector, turns, grounding), find_dangers(turns)
        reasons = [danger.reason for danger in dangers]
        reasons += [ALLERGIC] if patient.allergies.reported else []
        reasons += [NOT_CHINESE] if _is_foreign(patient.words) else []
        said = {fold(sentence) for turn in turns if turn.role == DOCTOR for sentence in sentences(turn.text)}
        questions = [Draft(f"请问有没有{symptom}？", GRAPH) for symptom in grounding.unasked]
        questions += [Draft(text, ROUTINE) for text in sorted(ROUTINE_QUESTIONS, key=lambda text: fold(text) in said)]
        questions = [question for question in questions if patient.may_hear(question.text)]

        if dangers:
            # Nothing that could reassure stands beside the advice.
            advice = dangers[0].advice
            follow_ups = ("现在身边有人陪着吗？", "就诊时请带上以往的病历和检查资料。")
            action, drafts = DIAGNOSE, [Draft(advice + more, URGENT) for more in ("", *follow_ups)]
        else:
            action, ranked = self._ranked(turns, grounding, patient, said, questions)
            drafts = _different(self._from_endpoint(turns, grounding, patient, reasons) + ranked, questions, action)

        evidence = [{"source": draft.source, "triples": self._behind(draft.text, grounding)} for draft in drafts]
        return {
            "text": drafts[0].text if drafts else "",
            "drafts": [draft.text for draft in drafts],
            "evidence": evidence,
            "knowledge": list(map(list, dict.fromkeys(tuple(t) for shown in evidence for t in shown["triples"]))),
            "act": action,
            "turn_acts": self.acts.label(turns) if self.acts else [],
            "symptoms": {"present": grounding.present, "denied": grounding.denied, "unasked": grounding.unasked},
            "urgent": bool(dangers),
            "flagged": bool(reasons),
            "reasons": reasons,
        }

    def _ranked(
        self, turns: list[Turn], grounding: Grounding, patient: Patient, said: set[str], questions: list[Draft]
    ) -> tuple[str, list[Draft]]:
        """The likeliest next action, and the candidates, best first."""
        neighbours = self.library.nearest(turns) if self.library else []
        consensus = Consensus(neighbours, last_message(turns))
        actions = Counter(consensus.actions)
        written = [(reply.sentences, PAST_REPLY) for reply, _ in neighbours]
        if self.generator:
            policy, replies = self.generator.propose(turns, grounding)
            actions.update(policy)
            written += [(list(map(Sentence, sentences(reply))), NETWORK) for reply in replies]
        candidates = [Draft(text, source) for parts, source in written for text in _safe_runs(parts, patient, said)]
        if not neighbours:
            # With no replies to judge by, the graph's order stands.
            return max(actions, key=actions.__getitem__, default=ASK), questions[:1] + candidates
        candidates += [question for question in questions[:1] if question.source == GRAPH]
        ranked = sorted(dict.fromkeys(candidates), key=lambda draft: -consensus.worth(draft.text))
        return max(actions, key=actions.__getitem__), ranked

    def _from_endpoint(
        self, turns: list[Turn], grounding: Grounding, patient: Patient, reasons: list[str]
    ) -> list[Draft]:
        """Adds to `reasons` if the language model gives nothing usable."""
        if not self.endpoint:
            return []
        facts = "；".join(f"{triple.head}：{triple.tail}" for triple in grounding.triples)
        talk = "\n".join(f"{'医生' if turn.role == DOCTOR else '患者'}：{turn.text}" for turn in turns)
        try:
            reply = self.endpoint.complete(INSTRUCTION, [], f"参考知识：{facts or '无'}\n\n{talk}")
        except EndpointError as error:
            reasons.append(error.reason)
            return []
        parts = list(map(Sentence, sentences(reply.replace("**", ""))))
        if text := "".join(sentence for run in _safe_stretches(parts, patient, set()) for sentence in run):
            return [Draft(text, ENDPOINT)]
        reasons.append(ENDPOINT_UNSAFE)
        return []

    def _behind(self, text: str, grounding: Grounding) -> list[list[str]]:
        named = {mention.name for mention in mentions(text, self.inspector.names, by_doctor=True)}

        def supports(triple: Triple) -> bool:
            if standard_name(triple.tail) in grounding.present:
                return triple.head in named or triple.head in text
            return standard_name(triple.tail) in named or triple.tail in text

        return [list(triple) for triple in grounding.triples if supports(triple)]


def grounding_of(line: Json, turns: Sequence[Turn], graph: MemoryGraph) -> Grounding:
    """A caller that keeps its own graph sends what it found there, and the model's graph is then not consulted."""
    return Grounding.from_json(line["grounding"]) if "grounding" in line else ground(graph, turns)


def _is_foreign(text: str) -> bool:
    return len(re.findall("[a-z]{2,}", text)) > len(re.findall("[\u4e00-\u9fff]", text))


def _safe_stretches(parts: Sequence[Sentence], patient: Patient, said: set[str]) -> Iterator[list[str]]:
    """The stretches of a reply that remain when unsafe and needless sentences, and what leans on them, are gone."""
    stretch: list[str] = []
    for number, part in enumerate(parts):
        text = _NUMBERING.sub("", part.text)
        if (
            all(echo in patient.words for echo in part.echoes)
            and (stretch or not number or not _LEANS.match(text))
            and fold(text) not in said
            and patient.may_hear(text)
            and not patient.has_answered(text)
        ):
            stretch.append(text if not text[-1:].isalnum() else text + ("？" if is_question(text) else "。"))
        else:
            yield stretch
            stretch = []
    yield stretch


def _safe_runs(parts: Sequence[Sentence], patient: Patient, said: set[str]) -> Iterator[str]:
    for stretch in _safe_stretches(parts, patient, said):
        for start in range(len(stretch)):
            if not (start and _LEANS.match(stretch[start])):
                for end in range(start + 1, min(start + LONGEST_RUN, len(stretch)) + 1):
                    yield "".join(stretch[start:end])


def _different(ranked: list[Draft], questions: list[Draft], action: str) -> list[Draft]:
    """Unless the talk is ending, one place is kept for the graph's best question."""
    kept = [question for question in questions[:1] if question.source == GRAPH and action != CHAT]
    chosen: list[Draft] = []
    for draft in ranked:
        room = DRAFTS - sum(question not in chosen for question in kept)
        if draft in kept or (len(chosen) < room and not any(alike(draft.text, other.text) for other in chosen)):
            chosen.append(draft)
    texts = {draft.text for draft in chosen}
    return (chosen + [question for question in questions if question.text not in texts])[:DRAFTS]
