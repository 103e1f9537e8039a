"""Training the network, keeping it in a folder, and writing replies with it."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from ml.contract import Run
from ml.messages import InputError, gettext_noop
from ml.neural.device import device
from ml.neural.inference import in_batches
from ml.neural.training import Plan, fit
from ml.replies.dialogue import ACTIONS, ASK, CHAT, DIAGNOSE, Turn
from ml.replies.grounding import Grounding
from ml.replies.paper.network import ARCHITECTURES, Network
from ml.replies.paper.scenes import END, SPEAKERS, Scene, Vocabulary, scene

WEIGHTS, SETTINGS = "network.safetensors", "network.json"
BATCH_SIZE, EPOCHS, MAX_STEPS = 24, 10, 3000
# Before it learns to reply, the decoder learns the language from other utterances, this many characters at most.
WARM_UP_CHARACTERS = 1_000_000
LONGEST_LEARNT = 320
USUAL_LENGTH = 30
# Medication is left out, as the safety rules would refuse it.
SAMPLED_ACTIONS = (ASK, ASK, ASK, DIAGNOSE, DIAGNOSE, DIAGNOSE, CHAT)
LONGEST_WRITTEN, TEMPERATURE = 60, 0.6
# A reply that surprised the network itself by more than this, per character, is seldom a sentence.
MAX_SURPRISE = 1.3


class Generator:
    def __init__(self, architecture: str, vocabulary: Vocabulary) -> None:
        if architecture not in ARCHITECTURES:
            raise InputError(gettext_noop("Choose one of these networks: %(names)s."), names=", ".join(ARCHITECTURES))
        self.architecture, self.vocabulary = architecture, vocabulary
        self.network = Network(ARCHITECTURES[architecture], len(vocabulary.characters), len(vocabulary.keywords))

    @classmethod
    def train(cls, scenes: Sequence[Scene], dev: Sequence[Scene], utterances: Sequence[str], run: Run) -> Generator:
        """The options are `network`, one of the architectures, and `epochs`."""
        epochs = run.options.get("epochs", str(EPOCHS))
        if not epochs.isdecimal() or not int(epochs):
            raise InputError(gettext_noop("The number of epochs must be a whole number above zero."))
        scenes = [replace(seen, reply=seen.reply[:LONGEST_LEARNT]) for seen in scenes]
        plain, room = [], WARM_UP_CHARACTERS
        for text in utterances:
            if (room := room - len(text[:LONGEST_LEARNT])) > 0:
                plain.append(Scene(reply=text[:LONGEST_LEARNT]))
        torch.manual_seed(run.seed)
        self = cls(run.options.get("network", "paper"), Vocabulary.of([*scenes, *plain]))

        def loss(chosen: list[Scene], teach: bool = True) -> torch.Tensor:
            batch = self.vocabulary.batch(chosen)
            encoded = self.network.encode(batch, teach=teach)
            return (self.network.surprise(batch, encoded) + encoded.loss).mean() / USUAL_LENGTH

        plan = Plan("language", gettext_noop("Learning the language"), 1, (0.1, 0.3), 48, learning_rate=6e-3)
        fit(self.network, plain, lambda chosen: loss(chosen, teach=False), plan, run, length=_length)
        stage = gettext_noop("Learning to reply")
        plan = Plan("replies", stage, int(epochs), (0.3, 1), BATCH_SIZE, 4e-3, weight_decay=0.1, max_steps=MAX_STEPS)
        fit(
            self.network,
            scenes,
            loss,
            plan,
            run,
            length=_length,
            score=(lambda: -self.perplexity(dev)) if dev else None,
        )
        return self

    @classmethod
    def load(cls, folder: Path) -> Generator | None:
        if not (folder / WEIGHTS).exists():
            return None
        settings = json.loads((folder / SETTINGS).read_bytes())
        self = cls(settings["architecture"], Vocabulary(settings["characters"], settings["keywords"]))
        self.network.load_state_dict(load_file(folder / WEIGHTS))
        self.network.to(device()).eval()
        return self

    def save(self, folder: Path) -> None:
        save_file({name: tensor.cpu().clone() for name, tensor in self.network.state_dict().items()}, folder / WEIGHTS)
        words = {"characters": self.vocabulary.characters, "keywords": self.vocabulary.keywords}
        (folder / SETTINGS).write_text(json.dumps({"architecture": self.architecture, **words}))

    def perplexity(self, scenes: Sequence[Scene]) -> float:
        """Per character, the end of each reply counting as one. Nothing of a reply reaches the encoder."""

        def surprises(chosen: list[Scene]) -> list[float]:
            batch = self.vocabulary.batch(chosen)
            return self.network.surprise(batch, self.network.encode(batch)).tolist()

        total = sum(in_batches(surprises, scenes, batch_size=16, length=_length))
        return math.exp(total / sum(len(seen.reply) + 1 for seen in scenes))

    def replies(self, scenes: Sequence[Scene]) -> list[str]:
        """One for each scene, unchecked, to score the network by."""
        return [text for text, _ in in_batches(self.write, scenes)]

    @torch.no_grad()
    def propose(self, turns: Sequence[Turn], grounding: Grounding) -> tuple[dict[str, float], list[str]]:
        """The prior policy, which baselines lack, and the fluent ones among samples for each action in turn."""
        seen = scene(turns, grounding)
        logits = self.network.encode(self.vocabulary.batch([seen])).actions
        policy = {} if logits is None else dict(zip(ACTIONS, logits[0].softmax(-1).tolist(), strict=True))
        actions = torch.tensor([ACTIONS.index(action) for action in SAMPLED_ACTIONS], device=device())
        written = self.write([seen] * len(actions), actions)
        return policy, [text for text, surprise in written if surprise < MAX_SURPRISE and len(text) < LONGEST_WRITTEN]

    @torch.no_grad()
    def write(self, scenes: Sequence[Scene], actions: torch.Tensor | None = None) -> list[tuple[str, float]]:
        """A sampled reply for each scene, with its mean surprise. The same scenes give the same replies."""
        chance = torch.Generator(device()).manual_seed(0)
        encoded = self.network.encode(self.vocabulary.batch(scenes), action=actions)
        alphabet = self.vocabulary.text([self.vocabulary.characters]).codes.expand(len(scenes), -1)
        choices = torch.cat([alphabet, encoded.codes], 1)
        unwritable = (choices <= ord(max(SPEAKERS.values()))) & (choices != ord(END))
        codes, hidden = torch.full((len(scenes), 2), -1, device=device()), None
        last = [END] * len(scenes)
        texts, surprises, open_rows = [""] * len(scenes), [0.0] * len(scenes), set(range(len(scenes)))
        for _ in range(LONGEST_WRITTEN):
            generate, copy, hidden = self.network.decode(encoded, self.vocabulary.text(last).ids, codes, hidden)
            logits = torch.cat([generate, copy], 2)[:, 0]
            logits = logits.masked_fill(unwritable[:, : logits.shape[1]], -math.inf)
            cumulative = (logits / TEMPERATURE).softmax(1).cumsum(1)
            drawn = torch.rand(len(scenes), 1, generator=chance, device=device()) * cumulative[:, -1:]
            code = choices.gather(1, torch.searchsorted(cumulative, drawn))
            chances = (logits.softmax(1) * (choices[:, : logits.shape[1]] == code)).sum(1).tolist()
            codes, last = torch.cat([codes[:, 1:], code], 1), list(map(chr, code[:, 0].tolist()))
            for row in open_rows:
                texts[row] += last[row]
                surprises[row] -= math.log(chances[row] or 1e-30)
            if not (open_rows := {row for row in open_rows if last[row] != END}):
                break
        return [(text.removesuffix(END), total / len(text)) for text, total in zip(texts, surprises, strict=True)]


def _length(seen: Scene) -> int:
    return len(seen.reply)
