"""Fine-tuning a sequence-to-sequence model, stage by stage, at a cost that a CPU can bear."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from ml.contract import Run
from ml.messages import gettext_noop
from ml.neural.device import device
from ml.neural.training import Plan, fit
from ml.simplify.pairs import Pair

BATCH_SIZE = 16
COMMON_TOKENS = 4000
# Most target tokens continue a phrase of the source. Those that depart from it count for more.
EDIT_WEIGHT = 2.0
IGNORED = -100
SCHEDULES: dict[str, Callable[[float], float]] = {
    "linear": lambda done: 1 - done,
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
    "constant": lambda done: 1,
}


@dataclass(frozen=True)
class Hyperparameters:
    """The five that the paper sweeps."""

    learning_rate: float = 8e-4
    schedule: str = "linear"
    warm_up_steps: int = 10
    weight_decay: float = 0.01
    label_smoothing: float = 0.0

    def rate_factor(self, step: int, total: int) -> float:
        return min((step + 1) / (self.warm_up_steps + 1), 1) * SCHEDULES[self.schedule](step / total)


@dataclass(frozen=True)
class _Encoded:
    source: list[int]
    target: list[int]

    def weights(self) -> list[float]:
        phrases = set(pairwise(self.source))
        return [1.0] + [1.0 if phrase in phrases else EDIT_WEIGHT for phrase in pairwise(self.target)]


def fine_tune(
    model: Any, tokenizer: Any, stages: Sequence[Sequence[Pair]], settings: Hyperparameters, run: Run
) -> None:
    """One pass over each stage in turn."""
    _freeze(model)
    encoded = [
        [_Encoded(tokenizer(pair.prompt).input_ids, tokenizer(text_target=pair.target).input_ids) for pair in pairs]
        for pairs in stages
    ]
    counts = Counter(token for stage in encoded for pair in stage for token in pair.target)
    common = {token for token, _ in counts.most_common(COMMON_TOKENS)}
    start, share = 0.0, 1 / sum(map(len, stages))
    for number, stage in enumerate(filter(None, encoded)):
        plan = Plan(
            f"model-{number}",
            gettext_noop("Fine-tuning T5"),
            epochs=1,
            span=(start, start := start + share * len(stage)),
            batch_size=BATCH_SIZE,
            learning_rate=settings.learning_rate,
            weight_decay=settings.weight_decay,
            schedule=settings.rate_factor,
        )
        fit(
            model,
            stage,
            lambda batch: _loss(model, batch, common, settings.label_smoothing),
            plan,
            run,
            length=lambda pair: len(pair.source) + len(pair.target),
        )


def _freeze(model: Any) -> None:
    """Embeddings and the lower half of the encoder stay as they are, which spares their backward pass."""
    model.get_output_embeddings().requires_grad_(False)
    for module in model.modules():
        if isinstance(module, torch.nn.Embedding):
            module.requires_grad_(False)
    for name, parameter in model.get_encoder().named_parameters():
        layer = re.search(r"\.([0-9]+)\.", name)
        if layer and int(layer[1]) < model.config.num_hidden_layers // 2:
            parameter.requires_grad_(False)


def _loss(model: Any, batch: list[_Encoded], common: set[int], label_smoothing: float) -> torch.Tensor:
    """Cross-entropy over the common tokens and the batch's own: the whole vocabulary would cost a third more."""
    model.eval()  # One pass cannot overfit, and dropout is slow on a CPU.
    sources, targets = _padded([pair.source for pair in batch]), _padded([pair.target for pair in batch])
    head, states = model.get_output_embeddings(), []

    def intercept(module: Any, inputs: tuple[torch.Tensor]) -> torch.Tensor:
        states.append(inputs[0])
        return inputs[0][:, :0]

    with head.register_forward_pre_hook(intercept):
        model(
            input_ids=sources.masked_fill(sources == IGNORED, model.config.pad_token_id),
            attention_mask=sources != IGNORED,
            decoder_input_ids=model.prepare_decoder_input_ids_from_labels(labels=targets),
            use_cache=False,
        )
    tokens = torch.tensor(sorted(common.union(*(pair.source + pair.target for pair in batch))), device=device())
    real = targets != IGNORED
    logits = states[0][real] @ head.weight[tokens].T
    losses = cross_entropy(
        logits.float(), torch.searchsorted(tokens, targets[real]), reduction="none", label_smoothing=label_smoothing
    )
    weights = torch.tensor([weight for pair in batch for weight in pair.weights()], device=device())
    return (losses * weights).sum() / weights.sum()


def _padded(rows: list[list[int]]) -> torch.Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=IGNORED).to(device())
