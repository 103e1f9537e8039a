"""From passages to checked plain language. Writers propose, and the first proposal that keeps the facts is taken."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ml.contract import Json
from ml.messages import InputError, gettext_noop
from ml.simplify import facts
from ml.simplify.asides import without_asides
from ml.simplify.facts import Finding
from ml.simplify.glossary import Entry, Glossary, starter
from ml.simplify.sentences import Sentence, split

LEVELS = {
    "light": gettext_noop("Light: keep the terms and explain them"),
    "plain": gettext_noop("Plain: everyday words"),
    "simplest": gettext_noop("Simplest: short, with less detail"),
}
DEFAULT_LEVEL = "plain"
MAX_CHARACTERS = 200_000
MAX_SENTENCE_CHARACTERS = 2000

NO_TEXT = gettext_noop("There is no text to simplify.")
TOO_LONG = gettext_noop("The text is longer than 200,000 characters. Split it up.")
UNKNOWN_LEVEL = gettext_noop("The reading level must be light, plain or simplest.")
BAD_GLOSSARY = gettext_noop("The glossary must be a list of terms with their explanations.")
LONG_SENTENCE = gettext_noop("A sentence is too long to be rewritten.")
KEPT = gettext_noop("Every rewriting changed a fact, so the original sentence stays.")


@dataclass(frozen=True)
class Task:
    """One sentence to rewrite, with the glossary entries of its passage."""

    text: str
    level: str
    glossary: Glossary


@dataclass(frozen=True)
class Proposal:
    """Rewritings, best first. `trouble` is a marked literal that flags the sentence."""

    texts: list[str] = field(default_factory=list)
    trouble: str = ""


class Writer(Protocol):
    def propose(self, tasks: Sequence[Task]) -> list[Proposal]: ...


class GlossaryWriter:
    """Leaves the wording to the glossary, which every proposal passes through."""

    def propose(self, tasks: Sequence[Task]) -> list[Proposal]:
        return [
            Proposal([task.text if task.level == "light" else without_asides(task.text), task.text]) for task in tasks
        ]


class Simplifier:
    def __init__(self, writer: Writer) -> None:
        self.writer = writer

    def predict(self, inputs: Sequence[Json]) -> list[Json]:
        """An input has `text`, and optionally `level` and `glossary` (lists of term, plain and replaces)."""
        outputs: list[Json] = [{} for _ in inputs]
        passages = {}
        for index, line in enumerate(inputs):
            try:
                passages[index] = _read(line)
            except InputError as error:
                text = line["text"] if isinstance(line.get("text"), str) else ""
                outputs[index] = {"text": text, "flagged": True, "reasons": [error.template], "sentences": []}
        tasks = [task for passage in passages.values() for _, task in passage]
        tasks = [task for task in dict.fromkeys(tasks) if len(task.text) <= MAX_SENTENCE_CHARACTERS]
        proposals = dict(zip(tasks, self.writer.propose(tasks), strict=True))
        for index, passage in passages.items():
            explained: set[Entry] = set()
            outputs[index] = assemble(
                [
                    row(sentence, *_choose(task, proposals.get(task, Proposal(trouble=LONG_SENTENCE)), explained))
                    for sentence, task in passage
                ]
            )
        return outputs


def row(sentence: Sentence, text: str, findings: Sequence[Finding]) -> Json:
    warnings = [finding._asdict() for finding in findings]
    return {"before": sentence.before, "source": sentence.text, "text": text, "warnings": warnings}


def assemble(rows: list[Json]) -> Json:
    """The output line for aligned sentences. A sentence that was emptied takes its list marker with it."""
    reasons = [warning["reason"] for row in rows for warning in row["warnings"] if warning["weight"] != "note"]
    text = "".join(row["before"] + row["text"] if row["text"] else re.sub(r"[^\n]", "", row["before"]) for row in rows)
    return {"text": text, "flagged": bool(reasons), "reasons": list(dict.fromkeys(reasons)), "sentences": rows}


def _read(line: Json) -> list[tuple[Sentence, Task]]:
    text, level = line.get("text"), line.get("level") or DEFAULT_LEVEL
    if not isinstance(text, str) or not text.strip() or re.search("[\ud800-\udfff]", text):
        raise InputError(NO_TEXT)
    if len(text) > MAX_CHARACTERS:
        raise InputError(TOO_LONG)
    if not isinstance(level, str) or level not in LEVELS:
        raise InputError(UNKNOWN_LEVEL)
    sentences = split(text)
    whole = _given_glossary(line["glossary"]) if "glossary" in line else starter()
    glossary = Glossary(whole.entries_for([sentence.text for sentence in sentences]))
    return [(sentence, Task(sentence.text, level, glossary)) for sentence in sentences]


def _given_glossary(rows: list[list]) -> Glossary:
    try:
        return Glossary(Entry(*row) for row in rows)
    except TypeError, AttributeError:
        raise InputError(BAD_GLOSSARY) from None


def _choose(task: Task, proposal: Proposal, explained: set[Entry]) -> tuple[str, list[Finding]]:
    trouble = [Finding("doubt", proposal.trouble, [])] if proposal.trouble else []
    for text in proposal.texts:
        now_explained = set(explained)
        text = task.glossary.explain(text, now_explained, replace=task.level != "light")
        findings = facts.check(task.text, text, task.glossary)
        if not facts.changes_facts(findings):
            explained |= now_explained
            return text, trouble + findings
    return task.text, (trouble or [Finding("doubt", KEPT, [])]) + facts.check(task.text, task.text, task.glossary)
