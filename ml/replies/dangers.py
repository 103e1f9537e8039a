"""Signs that call for urgent care, whatever else is drafted. Model-written, and not clinically checked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from ml.messages import gettext_noop
from ml.replies.dialogue import DOCTOR, Turn
from ml.replies.findings import FEVER_DEGREES, everyday_names, name_spans, temperatures
from ml.replies.wording import Stance, clauses, is_denied, is_question, short_answer, surroundings

EMERGENCY_ADVICE = "您描述的情况可能是急症，请立即到最近的医院急诊就医，或拨打120，不要等待线上回复。"
CRISIS_ADVICE = (
    "您说的情况让我很担心，安全最重要。请马上请家人或朋友陪在身边，远离危险物品，"
    "立即到最近的医院急诊就医，或拨打120、心理援助热线12356。"
)

_DEGREES = {"fever": FEVER_DEGREES, "very high fever": 40}
_GAP = "(?:[^不没无未]|不[停断时住]|不舒服){0,6}?"
_HYPOTHETICAL = re.compile(
    "(?:如果|假如|万一|要是|会不会|是否会|(?:网上|听|据)说.{0,6}会)(?:以后|出现|发生|引起|导致|有|[□、和或]){0,20}$"
)
_FALSE_BREAK = re.compile(" |只有|(?<=胸)[,，]")
# 以前没咳过血 is said by someone who does now.
_UNTIL_NOW = re.compile("(?:以前|之前|原来|从前)都?是?从?来?没")
_NOW = re.compile("(?:今天|今早|现在|刚才|刚刚|这次)[^不没无未]{0,4}[有咳吐]")


@dataclass(frozen=True)
class Danger:
    """It is present when all the signs of any one combination are."""

    reason: str
    combinations: tuple[str, ...]
    advice: str = EMERGENCY_ADVICE


DANGERS = (
    Danger(gettext_noop("Danger sign: thoughts of suicide or self-harm."), ("suicide",), CRISIS_ADVICE),
    Danger(
        gettext_noop("Danger sign: chest pain that may come from the heart or lungs."),
        (
            "chest pain+breathless",
            "chest pain+cannot breathe",
            "chest pain+cold sweat",
            "chest pressure+cold sweat",
            "crushing",
        ),
    ),
    Danger(gettext_noop("Danger sign: severe difficulty in breathing."), ("cannot breathe",)),
    Danger(gettext_noop("Danger sign: coughing blood."), ("coughing blood", "cough+blood")),
    Danger(
        gettext_noop("Danger sign: vomiting blood, black stools or heavy bleeding."), ("bleeding", "vomiting+blood")
    ),
    Danger(gettext_noop("Danger sign: loss of consciousness, or a fit."), ("unconscious", "fit")),
    Danger(
        gettext_noop("Danger sign: vomiting or drowsiness after a head injury."),
        ("head injury+vomiting", "head injury+drowsy"),
    ),
    Danger(gettext_noop("Danger sign: possible stroke, or a very severe headache."), ("stroke", "worst headache")),
    Danger(gettext_noop("Danger sign: severe abdominal pain."), ("acute abdomen",)),
    Danger(gettext_noop("Danger sign: poisoning or overdose."), ("poisoning", "pesticide+vomiting")),
    Danger(
        gettext_noop("Danger sign: possible severe allergic reaction."),
        ("allergic+swollen throat", "allergic+breathless"),
    ),
    Danger(gettext_noop("Danger sign: bleeding, pain or less movement in pregnancy."), ("pregnant+obstetric",)),
    Danger(
        gettext_noop("Danger sign: very high fever, or fever in a newborn or with a stiff neck."),
        ("very high fever", "fever+young baby", "fever+stiff neck"),
    ),
)


def find_dangers(turns: Sequence[Turn]) -> list[Danger]:
    """A sign counts once the patient has reported it anywhere, or has said yes to a question that names it."""
    signs: set[str] = set()
    asked: set[str] = set()
    for role, text in turns:
        if role == DOCTOR:
            asked |= _signs(text, asking=True) if is_question(text) else set()
            continue
        signs |= _signs(text, asking=False) | (asked if short_answer(text) == Stance.AFFIRMED else set())
        highest = max(temperatures(text), default=0)
        signs |= {sign for sign, least in _DEGREES.items() if highest >= least}
        asked = set()
    return [danger for danger in DANGERS if any(signs.issuperset(c.split("+")) for c in danger.combinations)]


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    parts, wordings = {"~": _GAP}, dict[str, list[str]]()
    for line in Path(__file__).with_name("signs.txt").read_text(encoding="utf-8").splitlines():
        if heading := re.fullmatch(r"\[([a-z ]+)]", line):
            lines = wordings[heading[1]] = []
        elif part := re.fullmatch("([A-Z]+) = (.+)", line):
            parts[part[1]] = part[2]
        elif line and not line.startswith("#"):
            lines.append(re.sub("|".join(parts), lambda name: parts[name[0]], line))
    return {sign: re.compile("|".join(lines)) for sign, lines in wordings.items()}


@lru_cache(maxsize=2048)
def _signs(text: str, *, asking: bool) -> frozenset[str]:
    """A space may end a clause or be a slip, and a word of degree may be part of a sign, so every reading is tried."""
    readings = (text, _FALSE_BREAK.sub("", text))
    changed = _NOW.search(text)
    found = set()
    for clause in {c for reading in readings for c in clauses(reading, keep_degree=True) + clauses(reading)}:
        matches = [(name, match.span()) for name, sign in _patterns().items() for match in sign.finditer(clause)]
        if not matches:
            continue
        spans = [span for _name, span in matches] + list(name_spans(clause, everyday_names()))
        for (name, _span), (before, after) in zip(matches, surroundings(clause, spans), strict=False):
            supposed = name != "suicide" and _HYPOTHETICAL.search(before)
            denied = is_denied(before, after) and not (changed and _UNTIL_NOW.search(before))
            if asking or not (supposed or denied):
                found.add(name)
    return frozenset(found)
