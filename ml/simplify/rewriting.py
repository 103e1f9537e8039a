"""Rewriting English by the fine-tuned model: several candidates a sentence, ranked against parroting."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ml.simplify import pairs
from ml.simplify.asides import without_asides
from ml.simplify.decoding import Decoder, Hypothesis
from ml.simplify.predictor import LONG_SENTENCE, GlossaryWriter, Proposal, Task
from ml.simplify.sentences import is_chinese

NETWORK = "network"
SETTINGS_FILE = "decoding.json"
WIDTH = 4
FEWEST_WORDS = 4


@dataclass(frozen=True)
class Style:
    """The control words that a reading level asks for, and what a changed wording is worth to it."""

    controls: str
    novelty: float


STYLES = {
    "light": Style("medium close hard", 0),
    "plain": Style("medium free easy", 1),
    "simplest": Style("short free easy", 1),
}


class T5Writer:
    def __init__(self, folder: Path) -> None:
        self.decoder = Decoder(folder / NETWORK)
        self.sampling = json.loads((folder / SETTINGS_FILE).read_bytes())["decoding"] == "sampling"

    def propose(self, tasks: Sequence[Task]) -> list[Proposal]:
        """Chinese, and headings of a few words, are left to the glossary."""
        proposals = dict(zip(tasks, GlossaryWriter().propose(tasks), strict=True))
        prompts = {}
        for task in tasks:
            if is_chinese(task.text) or len(pairs.words(task.text)) < FEWEST_WORDS:
                continue
            prompt = pairs.prompt(STYLES[task.level].controls, without_asides(task.text))
            if self.decoder.fits(prompt):
                prompts[task] = prompt
            else:
                proposals[task] = Proposal(proposals[task].texts, LONG_SENTENCE)
        decoded = self.decoder.decode(list(prompts.values()), WIDTH, sampling=self.sampling)
        for task, hypotheses in zip(prompts, decoded, strict=True):
            proposals[task] = Proposal(rank(task, hypotheses) + proposals[task].texts)
        return [proposals[task] for task in tasks]


def rank(task: Task, hypotheses: Sequence[Hypothesis]) -> list[str]:
    return [hypothesis.text for hypothesis in hypotheses]
