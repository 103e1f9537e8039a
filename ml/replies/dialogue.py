"""Consultations as turns: from input lines, from pasted text, and from files of whole dialogues."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ml.contract import Example, Json
from ml.jsonl import read_jsonl
from ml.messages import InputError, gettext_noop

PATIENT, DOCTOR = "patient", "doctor"
# What a doctor does next, as in the paper.
ACTIONS = ASK, DIAGNOSE, MEDICATE, CHAT = "ask", "diagnose", "medicate", "chat"
MAX_TURNS = 400
MAX_CHARACTERS = 20_000

_ROLE_NAMES = {
    PATIENT: "patient p user 患者 病人 患 家属 家长 患者家属 患儿家长 用户 咨询者 问 家屬",
    DOCTOR: "doctor d dr assistant 医生 医师 大夫 医 答 醫生 醫師",
}
ROLES = {name: role for role, names in _ROLE_NAMES.items() for name in names.split()}
_ROLE = "|".join(sorted(ROLES, key=len, reverse=True))
_TIME = r"(?:[\[(（]?\d[\d/:. -]{3,20}[\])）]?\s{0,3})?"
_SPEAKER = re.compile(
    rf"\s{{0,8}}{_TIME}(?:[【\[](?P<bracketed>{_ROLE})[】\]][:：]?"
    rf"|(?:(?!请问|[你您]好|[谢感多]谢|麻烦)[^\W\d_]{{1,3}}?(?=医生|医师|大夫))??(?P<plain>{_ROLE})\s{{0,3}}{_TIME}(?:[:：\t]|$))",
    re.IGNORECASE,
)
# A second speaker on the same line, after the end of a sentence.
_INLINE_SPEAKER = re.compile(r"(?<=[。？！?!\s])(?=(?:患者|病人|医生)[:：])")
_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")

NO_TURNS = gettext_noop("A consultation needs turns, each with a role (patient or doctor) and a text.")
NO_PATIENT = gettext_noop("The patient has not said anything yet.")
TOO_LONG = gettext_noop("A consultation may have 400 turns and 20,000 characters at most.")
BAD_LINE = gettext_noop(
    "Line %(line)s is not a consultation. It must be JSON in UTF-8, with turns of role and text, "
    "and at most 400 turns and 20,000 characters."
)


class Turn(NamedTuple):
    role: str
    text: str


def read_turns(line: Json) -> list[Turn]:
    """The turns of an input line, less empty ones."""
    given = line.get("turns")
    if not isinstance(given, list):
        raise InputError(NO_TURNS)
    turns = []
    for turn in given:
        role, text = (turn.get("role"), turn.get("text")) if isinstance(turn, dict) else (None, None)
        if not (isinstance(role, str) and isinstance(text, str) and role.strip().casefold() in ROLES):
            raise InputError(NO_TURNS)
        if text := _UNSTORABLE.sub("", text).strip():
            turns.append(Turn(ROLES[role.strip().casefold()], text))
    if len(turns) > MAX_TURNS or sum(len(turn.text) for turn in turns) > MAX_CHARACTERS:
        raise InputError(TOO_LONG)
    if not any(turn.role == PATIENT for turn in turns):
        raise InputError(NO_PATIENT)
    return turns


def as_line(turns: Sequence[Turn]) -> Json:
    return {"turns": [turn._asdict() for turn in turns]}


def parse_transcript(text: str) -> list[Turn]:
    """A line that names no speaker continues the turn before it. Text before any speaker is the patient's."""
    spoken: list[tuple[str, list[str]]] = [(PATIENT, [])]
    for line in _INLINE_SPEAKER.sub("\n", text).splitlines():
        if speaker := _SPEAKER.match(line):
            spoken.append((ROLES.get((speaker["bracketed"] or speaker["plain"]).casefold(), PATIENT), []))
            line = line[speaker.end() :]
        if line.strip():
            spoken[-1][1].append(line.strip())
    if not any(role == PATIENT and lines for role, lines in spoken):
        # As in 王医生：我咳血了, where the patient addresses her doctor.
        spoken = [(PATIENT, [text])]
    return read_turns(as_line([Turn(role, "\n".join(lines)) for role, lines in spoken]))


def transcript(turns: Sequence[Turn]) -> str:
    return "\n".join(f"{'医生' if role == DOCTOR else '患者'}：{text}" for role, text in turns)


def last_message(turns: Sequence[Turn]) -> str:
    """What the patient said last, which may be several turns in a row."""
    texts: list[str] = []
    for turn in reversed(turns):
        if turn.role == PATIENT:
            texts.append(turn.text)
        elif texts:
            break
    return "\n".join(reversed(texts))


def exchanges(turns: Sequence[Turn]) -> Iterator[tuple[Sequence[Turn], str]]:
    """Each answer of the doctor's, with all that went before it."""
    for at in range(1, len(turns)):
        if turns[at].role == DOCTOR and turns[at - 1].role == PATIENT:
            end = next((later for later in range(at, len(turns)) if turns[later].role == PATIENT), len(turns))
            yield turns[:at], "\n".join(turn.text for turn in turns[at:end])


def read_dialogues(file: Path) -> list[list[Turn]]:
    return read_jsonl(file, read_turns, BAD_LINE)


def read_exchanges(file: Path) -> list[Example]:
    return [
        Example(as_line(before), {"text": reply})
        for dialogue in read_dialogues(file)
        for before, reply in exchanges(dialogue)
    ]
