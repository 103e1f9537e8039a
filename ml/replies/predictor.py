"""Three safe and different drafts for a consultation, from every source that the model has."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ml.contract import Json
from ml.endpoint import Endpoint, EndpointError
from ml.messages import InputError, gettext_noop
from ml.replies.acts import ActModel
from ml.replies.composing import Draft, compose
from ml.replies.consensus import Consensus, alike, shares
from ml.replies.dangers import find_dangers
from ml.replies.dialogue import ASK, CHAT, DIAGNOSE, Turn, last_message, read_turns, transcript
from ml.replies.drugs import ALLERGIC
from ml.replies.findings import mentions
from ml.replies.grounding import Grounding, given_grounding, ground, standard_name
from ml.replies.knowledge import MemoryGraph, Triple
from ml.replies.library import Library
from ml.replies.passages import Sieve, plain_sentences
from ml.replies.safety import Inspector, Patient
from ml.replies.wording import fold

if TYPE_CHECKING:
    from ml.replies.paper.generator import Generator

DRAFTS = 3
# Many neighbours vote, but only the nearest lend their words.
LENDERS = 60
# The graph's best question votes like a reply this similar, so it leads when no past consultation is like this one.
QUESTION_SIMILARITY = 0.15
SHORTEST_DRAFT = 8

URGENT = gettext_noop("Urgent advice")
GRAPH = gettext_noop("Knowledge graph")
PAST_REPLY = gettext_noop("Approved reply")
NETWORK = gettext_noop("Dialogue model")
ENDPOINT = gettext_noop("Language model")
ROUTINE = gettext_noop("Routine question")
NOT_CHINESE = gettext_noop("The consultation is not in Chinese, so danger signs and allergies may have been missed.")
ENDPOINT_UNSAFE = gettext_noop("The language model's reply broke the safety rules and was left out.")

AFTER_URGENT_ADVICE = ("", "现在身边有人陪着吗？", "请让身边的人陪同，不要自己开车。")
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


@dataclass
class ReplyPredictor:
    graph: MemoryGraph
    library: Library | None = None
    acts: ActModel | None = None
    generator: Generator | None = None
    endpoint: Endpoint | None = None

    def __post_init__(self) -> None:
        self.inspector = Inspector(self.graph)

    def predict(self, inputs: Sequence[Json]) -> list[Json]:
        outputs = []
        for line in inputs:
            try:
                turns = read_turns(line)
                outputs.append(self._answer(turns, given_grounding(line) or ground(self.graph, turns)))
            except InputError as error:
                empty: Json = {"text": "", "drafts": [], "act": None, "knowledge": [], "evidence": [], "urgent": False}
                outputs.append(empty | {"flagged": True, "reasons": [error.template]})
        return outputs

    def _answer(self, turns: list[Turn], grounding: Grounding) -> Json:
        patient, dangers = Patient(self.inspector, turns, grounding), find_dangers(turns)
        reasons = [danger.reason for danger in dangers]
        reasons += [ALLERGIC] if patient.allergies.reported else []
        reasons += [NOT_CHINESE] if _is_foreign(patient.words) else []
        if dangers:
            # Nothing that could reassure stands beside the advice.
            action, drafts = DIAGNOSE, [Draft(dangers[0].advice + more, (URGENT,)) for more in AFTER_URGENT_ADVICE]
        else:
            sieve = Sieve(patient, turns)
            questions = _questions(grounding, sieve)
            action, ranked = self._ranked(turns, grounding, sieve, questions)
            drafts = _different(self._from_endpoint(turns, grounding, sieve, reasons) + ranked, questions, action)

        behind = [self._behind(draft.text, grounding) for draft in drafts]
        return {
            "text": drafts[0].text if drafts else "",
            "drafts": [draft.text for draft in drafts],
            "evidence": [
                {"sources": list(draft.sources), "triples": list(map(list, triples))}
                for draft, triples in zip(drafts, behind, strict=True)
            ],
            "knowledge": list(map(list, dict.fromkeys(triple for triples in behind for triple in triples))),
            "act": action,
            "turn_acts": self.acts.label(turns) if self.acts else [],
            "symptoms": {"present": grounding.present, "denied": grounding.denied, "unasked": grounding.unasked},
            "urgent": bool(dangers),
            "flagged": bool(reasons),
            "reasons": reasons,
        }

    def _ranked(
        self, turns: list[Turn], grounding: Grounding, sieve: Sieve, questions: list[Draft]
    ) -> tuple[str, list[Draft]]:
        """The likeliest next action, and the candidates, best first."""
        neighbours = self.library.nearest(turns) if self.library else []
        votes = [(reply.text, reply.action, similarity) for reply, similarity in neighbours]
        votes += [(question.text, ASK, QUESTION_SIMILARITY) for question in questions[:1]]
        weighed = list(zip(votes, shares(similarity for _, _, similarity in votes), strict=True))
        actions: dict[str, float] = defaultdict(float)
        for (_, action, _), share in weighed:
            actions[action] += share

        written = [(reply.sentences, PAST_REPLY) for reply, _ in neighbours[:LENDERS]]
        if self.generator:
            policy, replies = self.generator.propose(turns, grounding)
            actions |= {action: actions[action] + chance for action, chance in policy.items()}
            written += [(plain_sentences(reply), NETWORK) for reply in replies]
        passages = [Draft(text, (source,)) for reply, source in written for text in sieve.passages(reply)]
        candidates = list(dict.fromkeys([*questions[:1], *passages]))

        stock = self.library.stock if self.library else {}
        consensus = Consensus([(text, share) for (text, _, _), share in weighed], last_message(turns), stock)
        ranked = [draft for draft in candidates if sieve.thanked or len(draft.text) >= SHORTEST_DRAFT]
        ranked.sort(key=lambda draft: -consensus.worth(draft.text))
        if ranked and ranked[0] not in questions:
            ranked[0] = compose(ranked[0], candidates, consensus, sieve.patient, turns)
        return max(actions, key=actions.__getitem__, default=ASK), ranked

    def _from_endpoint(self, turns: list[Turn], grounding: Grounding, sieve: Sieve, reasons: list[str]) -> list[Draft]:
        """Adds to `reasons` if the language model gives nothing usable."""
        if not self.endpoint:
            return []
        facts = "；".join(f"{triple.head}：{triple.tail}" for triple in grounding.triples)
        try:
            reply = self.endpoint.complete(INSTRUCTION, [], f"参考知识：{facts or '无'}\n\n{transcript(turns)}")
        except EndpointError as error:
            reasons.append(error.reason)
            return []
        if text := sieve.whole(plain_sentences(reply)):
            return [Draft(text, (ENDPOINT,))]
        reasons.append(ENDPOINT_UNSAFE)
        return []

    def _behind(self, text: str, grounding: Grounding) -> list[Triple]:
        """Triples for what the draft asks or advises, and the patient's symptoms of each disease that it names."""
        named = {mention.name for mention in mentions(text, self.inspector.names, by_doctor=True)}

        def supports(triple: Triple) -> bool:
            if standard_name(triple.tail) in grounding.present:
                return triple.head in named or triple.head in text
            return standard_name(triple.tail) in named or triple.tail in text

        return list(filter(supports, grounding.triples))


def _is_foreign(text: str) -> bool:
    return len(re.findall("[a-z]{2,}", text)) > len(re.findall("[\u4e00-\u9fff]", text))


def _questions(grounding: Grounding, sieve: Sieve) -> list[Draft]:
    questions = [Draft(f"请问有没有{symptom}？", (GRAPH,)) for symptom in grounding.unasked]
    questions += [Draft(text, (ROUTINE,)) for text in sorted(ROUTINE_QUESTIONS, key=lambda t: fold(t) in sieve.said)]
    return [question for question in questions if sieve.patient.may_hear(question.text)]


def _different(ranked: list[Draft], questions: list[Draft], action: str) -> list[Draft]:
    """Unless the talk is ending, one place is kept for the graph's best question."""
    kept = [question for question in questions[:1] if GRAPH in question.sources and action != CHAT]
    chosen: list[Draft] = []
    for draft in ranked:
        room = DRAFTS - sum(question not in chosen for question in kept)
        is_new = len(chosen) < room and not any(alike(draft.text, other.text) for other in chosen)
        if is_new or (draft in kept and all(draft.text != other.text for other in chosen)):
            chosen.append(draft)
    texts = {draft.text for draft in chosen}
    return (chosen + [question for question in questions if question.text not in texts])[:DRAFTS]
