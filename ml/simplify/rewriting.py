"""Rewriting English by the fine-tuned model, asking again under other control words until a candidate is good."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ml.messages import gettext_noop
from ml.simplify import facts, pairs
from ml.simplify.asides import without_asides
from ml.simplify.decoding import Decoder
from ml.simplify.predictor import LONG_SENTENCE, GlossaryWriter, Proposal, Task
from ml.simplify.sentences import is_chinese

NETWORK = "network"
SETTINGS_FILE = "decoding.json"
FEWEST_WORDS = 4
# An omission that flags the sentence counts as much as parroting a further tenth of it.
DOUBT_COST = 0.1
NOT_REWORDED = gettext_noop("Every rewriting changed a fact, so only the glossary was applied.")


class Style(NamedTuple):
    """The control words to try in turn, the last only if nothing has passed the checks.

    A candidate that keeps over `most_kept` of the word pairs is parroting.
    """

    controls: tuple[str, ...]
    most_kept: float


STYLES = {
    "light": Style(("medium close hard",), 1),
    "plain": Style(("long free easy", "medium free easy", "medium close hard"), 0.6),
    "simplest": Style(("short free easy", "medium free easy", "medium close hard"), 0.4),
}


class Candidate(NamedTuple):
    """The best sorts first."""

    fault: float
    text: str


class T5Writer:
    def __init__(self, folder: Path) -> None:
        self.decoder = Decoder(folder / NETWORK)
        self.decoding = json.loads((folder / SETTINGS_FILE).read_bytes())["decoding"]

    def propose(self, tasks: Sequence[Task]) -> list[Proposal]:
        """Chinese, and headings of a few words, are left to the glossary."""
        english = [task for task in tasks if not is_chinese(task.text) and len(pairs.words(task.text)) >= FEWEST_WORDS]
        too_long = {task for task in english if not self.decoder.fits(_prompt(task, 0))}
        found = self._search([task for task in english if task not in too_long])
        proposals = []
        for task, unreworded in zip(tasks, GlossaryWriter().propose(tasks), strict=True):
            texts = unreworded.texts
            if candidates := found.get(task):
                candidates += filter(None, [_judge(task, texts[0])])
                texts = [candidate.text for candidate in sorted(candidates)] + texts
            trouble = LONG_SENTENCE if task in too_long else NOT_REWORDED if found.get(task) == [] else ""
            proposals.append(Proposal(texts, trouble))
        return proposals

    def _search(self, tasks: list[Task]) -> dict[Task, list[Candidate]]:
        found: dict[Task, list[Candidate]] = {task: [] for task in tasks}
        attempt = 0
        while tasks := [task for task in tasks if _needs(attempt, task, found[task])]:
            decoded = self.decoder.decode([_prompt(task, attempt) for task in tasks], self.decoding)
            for task, texts in zip(tasks, decoded, strict=True):
                found[task] += filter(None, (_judge(task, text) for text in texts))
            attempt += 1
        return found


def _judge(task: Task, text: str) -> Candidate | None:
    """None if the text changes a fact."""
    findings = facts.check(task.text, text, task.glossary)
    if facts.changes_facts(findings):
        return None
    doubts = sum(finding.weight == "doubt" and finding.reason != facts.AMBIGUOUS for finding in findings)
    kept = pairs.kept(pairs.words(without_asides(task.text)), pairs.words(text))
    return Candidate(DOUBT_COST * doubts + max(kept - STYLES[task.level].most_kept, 0), text)


def _needs(attempt: int, task: Task, candidates: list[Candidate]) -> bool:
    last = len(STYLES[task.level].controls) - 1
    return all(candidate.fault for candidate in candidates) if attempt < last else attempt == last and not candidates


def _prompt(task: Task, attempt: int) -> str:
    return pairs.prompt(STYLES[task.level].controls[attempt], without_asides(task.text))
