"""How a model does on held-out descriptions, beside a trigram baseline and beside real text.

Each of the three is given the topic and the first characters of a held-out description, and what it adds is compared
with the rest of that description. "Real text" answers with another held-out description, of the same topic if it can.
"""

import math
import os
import random
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import torch

from ml.cases import network
from ml.cases.corpus import Description
from ml.cases.generator import Generator, perplexity
from ml.cases.ngrams import pad
from ml.cases.predictor import CasePredictor
from ml.contract import Evaluation, Json
from ml.messages import InputError
from ml.neural.device import device
from ml.neural.pretrained import load_model, load_tokenizer
from ml.text_metrics import distinct, rouge_l

OPENING = 4
COMPARED = 100
BERTSCORE_LAYERS = 8


def evaluate(predictor: CasePredictor, generator: Generator, held_out: Sequence[Description]) -> Evaluation:
    fingerprints = predictor.guard.fingerprints
    likelihoods = [generator.log_likelihood(description) for description in held_out]
    outputs = predictor.predict(
        [{"topic": d.topic, "opening": d.text[:OPENING], "seed": seed} for seed, d in enumerate(held_out)]
    )
    chance = random.Random(0)
    compared = chance.sample(range(len(held_out)), min(COMPARED, len(held_out)))
    references = [held_out[number].text[OPENING:] for number in compared]
    bertscore = _BertScore(references)

    def measure(texts: list[str], real: bool = False) -> Json:
        added = [text[OPENING:] for text in texts]
        distances = [fingerprints.distance(text, besides_itself=real) for text in texts if text]
        return {
            "rouge_l": fmean(map(rouge_l, added, references, strict=True)),
            "cosine": fmean(map(cosine, added, references, strict=True)),
            "bertscore": bertscore(added),
            **{f"distinct_{n}": distinct(added, n) for n in (1, 2, 3)},
            "nearest_distance": fmean(distances) if distances else None,
            "copies": fmean(fingerprints.compare(text).copied for text in texts) if not real else None,
            "length": fmean(map(len, texts)),
        }

    baseline = [generator.trigrams.write(held_out[n].text[:OPENING], generator.capacity, chance) for n in compared]
    metrics = {
        "texts": len(held_out),
        "perplexity": perplexity(likelihoods, held_out),
        **measure([outputs[number]["text"] for number in compared]),
        "openings_honoured": fmean(
            o["text"].startswith(d.text[:OPENING]) for o, d in zip(outputs, held_out, strict=True)
        ),
        "flagged": fmean(output["flagged"] for output in outputs),
        "baseline": {
            "perplexity": perplexity([generator.trigrams.log_likelihood(pad(d.text)) for d in held_out], held_out),
            **measure(baseline),
        },
        "real": measure([_another(held_out, number, chance) for number in compared], real=True),
    }
    scores = [likelihood / (len(d.text) + 1) for likelihood, d in zip(likelihoods, held_out, strict=True)]
    return Evaluation(metrics, scores, outputs)


def cosine(text: str, reference: str) -> float:
    one, other = Counter(text), Counter(reference)
    norms = math.hypot(*one.values()) * math.hypot(*other.values())
    return sum(count * other[character] for character, count in one.items()) / (norms or 1)


def _another(held_out: Sequence[Description], number: int, chance: random.Random) -> str:
    others = [description for at, description in enumerate(held_out) if at != number] or list(held_out)
    return chance.choice([other for other in others if other.topic == held_out[number].topic] or others).text


class _BertScore:
    """Mean F1 against fixed references, without IDF or rescaling. None where the encoder cannot be had."""

    def __init__(self, references: Sequence[str]) -> None:
        name = os.environ.get("XINGLIN_BERT") or network.base_name()
        try:
            self.tokenizer = load_tokenizer(name)
            self.model = load_model(name, config=network.first_layers(name, BERTSCORE_LAYERS)).to(device()).eval()
        except InputError:
            self.model = None
        self.references = [self._embed(text) for text in references] if self.model else []

    def __call__(self, texts: Sequence[str]) -> float | None:
        return fmean(map(self._f1, map(self._embed, texts), self.references, strict=True)) if self.model else None

    @torch.no_grad()
    def _embed(self, text: str) -> torch.Tensor:
        limit = network.capacity(self.model)
        encoded = self.tokenizer(text, truncation=True, max_length=limit, return_special_tokens_mask=True)
        own = torch.tensor(encoded["special_tokens_mask"]) == 0
        if not own.any():
            return torch.empty(0)
        states = self.model(input_ids=torch.tensor([encoded["input_ids"]], device=device())).last_hidden_state
        return torch.nn.functional.normalize(states[0].cpu()[own])

    @staticmethod
    def _f1(text: torch.Tensor, reference: torch.Tensor) -> float:
        if not (len(text) and len(reference)):
            return 0.0
        similarities = text @ reference.T
        precision, recall = similarities.amax(1).mean(), similarities.amax(0).mean()
        return float(2 * precision * recall / (precision + recall))
